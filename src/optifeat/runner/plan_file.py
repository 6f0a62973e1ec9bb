"""The stored plan, which tells Snakemake the fit jobs and tells each job its work."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.store.record import Record
from optifeat.study.task import Job


class Plan(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    record: Record
    jobs: dict[str, Job]
    # The jobs that were unfinished at planning, as Snakemake will run them.
    batches: dict[str, list[str]]
    table_keys: dict[str, str]
    exhibits_key: str | None

    def batch(self, name: str) -> dict[str, Job]:
        return {job: self.jobs[job] for job in self.batches[name]}


def write_plan(plan: Plan, path: Path) -> None:
    # Going back to earlier settings must plan afresh, or the latest tables would pass for theirs.
    for other in path.parent.glob("*.json"):
        other.unlink()
    write_text(path, plan.model_dump_json())


def read_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study again.") from None
