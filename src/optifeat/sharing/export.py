"""`optifeat export`: a bundle from which a reviewer can rerun a finished study."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import jinja2

from optifeat.files import write_text
from optifeat.sharing.destination import new_folder
from optifeat.sharing.redaction import Redactor
from optifeat.sharing.reported import write_predictions, write_results, write_splits
from optifeat.sharing.rerun import OUTPUT, RerunFiles
from optifeat.sharing.runs import open_finished
from optifeat.sharing.union import in_order
from optifeat.study.store.layout import Layout
from optifeat.study.store.snapshot import local_folders, local_names
from optifeat.wording import listed, one_line

_REPORTED = "reported"
# The page says what the report's README does, and its encoded images could spell any short name.
_NOT_SEARCHED = (".html", ".png", ".pdf", ".parquet", ".xlsx", ".gz", ".zip")


def export_bundle(folder: Path, bundle: Path, with_rows: bool) -> str:
    """Write the bundle, and return the message for the terminal."""
    record, runs = open_finished(folder)
    snapshots = [run.snapshot for run in runs]
    redactor = Redactor(
        in_order([local_folders(), *(one.local_folders for one in snapshots)]),
        in_order([local_names(), *(one.local_names for one in snapshots)]),
    )
    with new_folder(bundle, zipped=bundle.suffix.lower() == ".zip") as root:
        rerun = RerunFiles(root, runs, redactor)
        rerun.write(with_rows)
        write_splits(root / "splits", record, runs)
        withheld = [] if with_rows else in_order([name] for name, _ in rerun.data_files)
        shown = [name for name in record.datasets if name not in withheld]
        write_predictions(root / "predictions", record, runs, shown, redactor)
        reported = Layout(root / _REPORTED)
        write_results(Layout(folder), reported, record, rerun.settings, withheld, redactor)
        needed = list(dict.fromkeys(f for f in rerun.data_files.values() if not f.is_included))
        readme = _template().render(
            rerun=rerun,
            record=record,
            versions=runs[0].record.versions,
            needed=needed,
            withheld=withheld,
            output=OUTPUT,
            reported=_REPORTED,
        )
        write_text(root / "README.md", readme)
        traces = list(_traces(root, redactor))
    included = in_order([file.path] for file in rerun.data_files.values() if file.is_included)
    lines = {
        "It holds your modules": rerun.modules,
        "It holds every row of": included,
        "A rerun needs these files, which it does not hold": [file.path for file in needed],
        "Warning: a local path or a credential was replaced, so check that a rerun still works, "
        "in": rerun.changes,
        "Warning: these still name you or your machine, since a change could change the scores": (
            traces
        ),
    }
    remarks = [f"{start}: {listed(items, most=20)}." for start, items in lines.items() if items]
    return "\n".join([f"Wrote {bundle}", *remarks])


def _traces(root: Path, redactor: Redactor) -> Iterator[str]:
    for file in sorted(filter(Path.is_file, root.rglob("*"))):
        name = file.relative_to(root).as_posix()
        is_text = file.suffix not in _NOT_SEARCHED
        text = file.read_text(encoding="utf-8", errors="replace") if is_text else ""
        if trace := redactor.trace_in(f"{name}\n{text}"):
            yield f"{name} ({trace})"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    # Users' names go into indented blocks, where Markdown reads a single line as it is.
    environment.filters["line"] = one_line
    source = files("optifeat.sharing").joinpath("README.md.j2").read_text(encoding="utf-8")
    return environment.from_string(source)
