"""What each stored thing depends on, as digests. They name its file or its folder."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from optifeat.errors import InputError
from optifeat.files import sha256_of, slug
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.estimators.other_python import environment_of
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.experiment import Experiment
from optifeat.study.requirements import installed_versions
from optifeat.study.store.code_digest import code_digest, libraries_behind

_PACKAGE = Path(__file__).parents[2]
_SPLITTING = "optifeat.study.splits.make"
_NOT_SETTINGS = {"spec", "metric", "inner_folds", "seed", "max_rows", "pictured"}
OWN_CODE = (_SPLITTING, "optifeat.study.evaluation.evaluate")  # behind every cell


def fingerprint(study: Study, experiment: Experiment, table_digest: str) -> dict[str, str]:
    """Digest each thing that its cells depend on, by the name under which a change is told."""
    protocol = study.protocol_of(experiment.dataset)
    splitting = protocol.behind_every_cell()
    if study.datasets[experiment.dataset].order:  # More periods are other periods.
        splitting["splits"] = protocol.splits
    return {
        "the table": table_digest,
        "the protocol": digest(splitting, study.datasets[experiment.dataset].max_rows),
        "a setting": digest(experiment.model_dump(exclude=_NOT_SETTINGS)),
        # With no rule, `Job.stored_as` marks the cells that need the inner folds.
        "the metric": digest(
            experiment.metric,
            experiment.inner_folds * experiment.needs_rule,
            code_behind_metrics([experiment.metric, *experiment.embedding_metrics]),
        ),
        "the method's parameters, code or libraries": spec_digest(experiment.spec),
        "optifeat's own code or libraries": code_digest(OWN_CODE),
    }


def code_behind_metrics(names: Iterable[str]) -> str:
    return code_digest(name for name in names if "." in name)


def spec_digest(spec: EstimatorSpec) -> str:
    """Digest an estimator's settings and code. Another environment counts by what it holds."""
    environment = libraries(spec) if spec.python or spec.requirements else None
    return digest(spec.settings, code_digest(spec.import_paths), environment)


def code_behind(specs: Iterable[EstimatorSpec]) -> str:
    """Digest all the code that evaluating these estimators runs."""
    return digest(sorted(set(map(spec_digest, specs))), code_digest(OWN_CODE))


def libraries(spec: EstimatorSpec) -> dict[str, str]:
    """Return the versions of the libraries that an estimator runs on."""
    if spec.python:
        return {} if spec.awaits_environment else environment_of(spec.python)
    return libraries_behind(spec.import_paths) | installed_versions(spec.requirements)


class FileKeys:
    """The digests in the names of a study's working files. They need no data.

    `checksums` are those of the study's own files, by path, when the run began; by default, now.
    """

    def __init__(self, study: Study, checksums: dict[str, str] | None = None):
        self._study, self._checksums = study, checksums

    @cached_property
    def checksums(self) -> dict[str, str]:
        if self._checksums is not None:
            return self._checksums
        return {
            str(file): _content(f"datasets.{name}.{key}", file)
            for name, dataset in self._study.datasets.items()
            for key, file in dataset.files.items()
        }

    @cached_property
    def code(self) -> str:
        return digest(
            code_behind(self._study.specs()),
            code_behind_metrics(self._study.user_metrics),
            _files_digest(_PACKAGE),
        )

    @cached_property
    def tables(self) -> dict[str, str]:
        """Map each data set to its table's key. Equal sources share a table, fetched once."""
        code = _files_digest(_PACKAGE / "data")
        keys = {}
        for name, dataset in self._study.datasets.items():
            source = dataset.source_settings()
            for key, file in dataset.files.items():
                # By content, so that an edit is noticed and a move is not.
                source[key] = [file.name, self.checksums[str(file)]]
            keys[name] = digest(source, code)
        return keys

    @cached_property
    def splits(self) -> dict[str, str]:
        code = code_digest([_SPLITTING, "optifeat.study.single_column"])
        keys = {}
        for name, dataset in self._study.datasets.items():
            protocol = self._study.protocol_of(name).model_dump(
                exclude={"inner_folds", "inner_rows"}
            )
            others = (
                dataset.max_rows,
                dataset.takes_given_splits,
                self._study.needs_halves,
                self._study.has_details(name),
            )
            key = digest(self.tables[name], protocol, *others, code)
            keys[name] = f"{slug(name)}-{key}"
        return keys

    @cached_property
    def plan(self) -> str:
        """Changes with anything that could change a job, a score or the report."""
        # As text, since the order of the entries is the order of the tables.
        settings = self._study.model_dump_json(exclude={"mirrors"})
        return digest(settings, self.splits, self.code)


def _content(place: str, path: Path) -> str:
    try:
        return sha256_of(path)
    except OSError as error:
        raise InputError(
            f"{place}: cannot read {path}: {error.strerror}. "
            "A relative path starts at the study file's folder."
        ) from None


def _files_digest(folder: Path) -> str:
    files = [
        file for kind in ("py", "j2", "css", "js", "csv") for file in folder.rglob(f"*.{kind}")
    ]
    return digest({file.relative_to(folder).as_posix(): sha256_of(file) for file in files})
