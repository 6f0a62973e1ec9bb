"""Writing a folder's scores: all of them in a run, or those there are for an early look."""

from optifeat.errors import InputError
from optifeat.runner.collect import Collection
from optifeat.runner.marks import unmark
from optifeat.runner.plan_file import Plan, read_plan
from optifeat.runner.recovery import has_whole_scores
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import read_record


def score_whole(layout: Layout, plan: Plan) -> None:
    collection = Collection(plan.jobs.values(), plan.record, layout)
    if collection.cells_left:
        for folder in collection.unfinished:
            unmark(layout.cells(folder))
        raise InputError(
            f"{collection.cells_left} stored cells are missing or damaged. "
            "Run the same command again to compute them."
        )
    _write(layout, plan, collection)


def score_so_far(layout: Layout) -> None:
    """Leave finished scores of this format alone, and those of a folder that holds no cells."""
    path, is_whole = layout.latest_plan(), has_whole_scores(layout)
    if path is None or (is_whole and read_record(layout.record).format_version == FORMAT_VERSION):
        return
    plan = read_plan(path)
    collection = Collection(plan.jobs.values(), plan.record, layout)
    if is_whole and collection.cells_left:
        return
    if collection.is_empty:
        raise InputError(f"No cell of the study in {layout.root} has finished yet.")
    _write(layout, plan, collection)


def _write(layout: Layout, plan: Plan, collection: Collection) -> None:
    collection.write(layout.computed_exhibits(plan.exhibits_key) if plan.exhibits_key else None)
