"""Where each file lies in a study's output folder. The rules spell some of these paths too."""

from dataclasses import dataclass
from pathlib import Path

from optifeat.errors import InputError

FORMAT_VERSION = 3


def check_format(version: object, file: Path) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{file} has format version {version}, and this optifeat reads up to "
            f"{FORMAT_VERSION}. Upgrade optifeat, or choose another output folder."
        )


@dataclass(frozen=True)
class Layout:
    """Paths under `work/` and `results/` hold a digest of all that their content depends on."""

    root: Path

    @property
    def scores(self) -> Path:
        return self.root / "scores.csv"

    @property
    def record(self) -> Path:
        return self.root / "study.json"

    @property
    def page(self) -> Path:
        return self.root / "report.html"

    @property
    def estimates(self) -> Path:
        return self.root / "estimates.parquet"

    @property
    def details(self) -> Path:
        return self.root / "details.json"

    @property
    def importance(self) -> Path:
        return self.root / "importance.json"

    @property
    def exhibits(self) -> Path:
        return self.root / "exhibits.json"

    @property
    def pictures(self) -> Path:
        return self.root / "pictures.parquet"

    @property
    def dots(self) -> Path:
        """The picture of a table, with the values of its rows."""
        return self.root / "dots.json"

    @property
    def numbers(self) -> Path:
        """For a closer look at a numeric target: held-out rows' true and predicted values."""
        return self.root / "numbers.parquet"

    @property
    def summaries_without_rows(self) -> list[Path]:
        """Those of the summaries that are fit to publish."""
        return [
            self.scores,
            self.estimates,
            self.record,
            self.exhibits,
            self.details,
            self.importance,
        ]

    @property
    def summaries(self) -> list[Path]:
        """The files made from the cells, from which the report is made in turn."""
        return [*self.summaries_without_rows, self.pictures, self.dots, self.numbers]

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def lock(self) -> Path:
        return self.work / "run.lock"

    @property
    def lock_owner(self) -> Path:
        """Names the host and process of a run, until that run ends in good order."""
        return self.work / "run.owner"

    @property
    def snapshot(self) -> Path:
        return self.work / "snapshot.json"

    @property
    def parts(self) -> Path:
        """In a merged folder, holds a numbered copy of each run."""
        return self.root / "parts"

    @property
    def disagreements(self) -> Path:
        return self.root / "disagreements.csv"

    @property
    def environments(self) -> Path:
        """Holds a virtual environment for each list of `requirements`."""
        return self.work / "environments"

    @property
    def gallery(self) -> Path:
        """Copies of the tables and figures for Snakemake's own report, which owns the folder."""
        return self.work / "gallery"

    def computed_exhibits(self, key: str) -> Path:
        return self.work / "exhibits" / f"{key}.json"

    def model(self, key: str) -> Path:
        """A pipeline that `predict` fitted on all the training rows."""
        return self.root / "models" / f"{key}.joblib"

    def latest_plan(self) -> Path | None:
        return next(self.plans.glob("*.json"), None)

    @property
    def plans(self) -> Path:
        return self.work / "plans"

    def plan(self, key: str) -> Path:
        return self.plans / f"{key}.json"

    def table(self, key: str) -> Path:
        return self.work / "data" / f"{key}.parquet"

    def splits(self, key: str) -> Path:
        return self.work / "splits" / f"{key}.npz"

    def cells(self, experiment: str) -> Path:
        """The folder of one data set x method; `experiment` is `dataset/method/fingerprint`."""
        return self.root / "results" / experiment

    @property
    def batches(self) -> Path:
        """Holds the inventory of each finished batch."""
        return self.work / "batches"

    @property
    def stored_inventory(self) -> Path:
        """Lists the tables, splits and results that the plan found."""
        return self.batches / "stored.done"

    def heartbeat(self, job: str) -> Path:
        """Touched while a job runs; `job` is `experiment/digest`."""
        return self.root / "results" / f"{job}.running"

    def heartbeats(self) -> list[Path]:
        return list(self.cells("").glob("*/*/*/*.running"))

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"

    def check_is_ours(self) -> None:
        """Refuse a folder in which we would replace someone else's files."""
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"output: {self.root} is a file. Name a folder.")
        if (self.work / "data").is_dir() or any(self.cells("").glob("*/*/*/cells-*.parquet")):
            return
        for path in (*self.summaries, self.page):
            if path.exists():
                raise InputError(
                    f"output: {self.root} already holds a {path.name} that no run in this folder "
                    "wrote. Choose another folder, or move that file."
                )
