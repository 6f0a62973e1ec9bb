"""The digests in the names of a study's working files. They need no data and no heavy import."""

from functools import cached_property
from pathlib import Path

from optifeat.errors import InputError
from optifeat.files import sha256_of, slug
from optifeat.study.building import import_paths
from optifeat.study.code_digest import code_digest
from optifeat.study.config import Study
from optifeat.study.digests import digest

_PACKAGE = Path(__file__).parents[1]


class Keys:
    def __init__(self, study: Study):
        self._study = study

    @cached_property
    def tables(self) -> dict[str, str]:
        """Map each data set to its table's key. Equal sources share a table, fetched once."""
        code = _files_digest(_PACKAGE / "data")
        keys = {}
        for name, dataset in self._study.datasets.items():
            source = dataset.source()
            if dataset.path is not None:
                # By content, so that an edit is noticed and a move is not.
                source["path"] = [dataset.path.name, _content(name, dataset.path)]
            keys[name] = digest(source, code)
        return keys

    @cached_property
    def splits(self) -> dict[str, str]:
        code = code_digest(["optifeat.study.splitting"])
        keys = {}
        for name, dataset in self._study.datasets.items():
            protocol = self._study.protocol_of(name).model_dump()
            key = digest(self.tables[name], protocol, dataset.max_rows, code)
            keys[name] = f"{slug(name)}-{key}"
        return keys

    @cached_property
    def plan(self) -> str:
        """Changes with anything that could change a job, a score or the report."""
        paths = [path for recipe in self._study.recipes() for path in import_paths(recipe)]
        # As text, since the order of the entries is the order of the tables.
        settings = self._study.model_dump_json(exclude={"mirrors"})
        code = code_digest([*paths, "optifeat.study.evaluation"]), _files_digest(_PACKAGE)
        return digest(settings, self.splits, code)


def _content(name: str, path: Path) -> str:
    try:
        return sha256_of(path)
    except OSError as error:
        raise InputError(
            f"datasets.{name}.path: cannot read {path}: {error.strerror}. "
            "A relative path starts at the study file's folder."
        ) from None


def _files_digest(folder: Path) -> str:
    files = [file for kind in ("py", "j2", "csv") for file in folder.rglob(f"*.{kind}")]
    return digest({file.relative_to(folder).as_posix(): sha256_of(file) for file in files})
