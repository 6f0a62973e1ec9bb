"""Saying why a run fits again what its folder already holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from optifeat.study.config.model import Study
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import latest_provenance
from optifeat.study.task import Job
from optifeat.wording import listed


def reasons_to_refit(study: Study, layout: Layout, jobs: Iterable[Job]) -> list[str]:
    """Return a line for each way in which the jobs differ from the cells last stored."""
    affected: dict[str, list[Job]] = defaultdict(list)
    for folder, job in {layout.cells(job.folder): job for job in jobs}.items():
        if not any(folder.glob("*.parquet")) and (stored := latest_provenance(folder.parent)):
            for reason in _reasons(study, job, stored):
                affected[reason].append(job)
    return [
        f"Fitting {listed(list(dict.fromkeys(job.task.method for job in own)))} again on "
        f"{listed(list(dict.fromkeys(job.task.dataset for job in own)))}: {reason}."
        for reason, own in affected.items()
    ]


def _reasons(study: Study, job: Job, stored: dict) -> Iterator[str]:
    if "fingerprint" in stored:
        parts = job.fingerprint.items()
        yield from (
            f"{what} changed" for what, new in parts if stored["fingerprint"].get(what) != new
        )
        return
    dataset = study.datasets[job.task.dataset]
    yield "an earlier optifeat left the classifier out of the fit times"
    if dataset.groups or dataset.folds:
        yield "an earlier optifeat let inner choices and halves divide groups or given folds"
    if stored["data_sha256"] != job.data_digest:
        yield "the table has changed, or an earlier optifeat misread it"
