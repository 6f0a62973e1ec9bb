"""The part of a bundle that a rerun starts from: study file, modules, versions and data files."""

import copy
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import yaml

from optifeat.data.sources.network import public_url
from optifeat.data.spec import CHECKSUM_KEYS
from optifeat.errors import InputError
from optifeat.files import sha256_of, slug, write_text
from optifeat.sharing.redaction import Redactor
from optifeat.sharing.runs import FinishedRun
from optifeat.sharing.union import in_order, union
from optifeat.study.config.model import PREDICTORS
from optifeat.study.store.code_digest import same_syntax
from optifeat.study.store.record import PACKAGES
from optifeat.wording import listed

OUTPUT = "rerun"


@dataclass(frozen=True)
class DataFile:
    """A data set that a reviewer cannot fetch."""

    path: str  # within the bundle
    sha256: str
    is_included: bool


class RerunFiles:
    """Writes them, and keeps what the README has to say of them."""

    def __init__(self, root: Path, runs: list[FinishedRun], redactor: Redactor):
        self._root, self._runs, self._redactor = root, runs, redactor
        self.settings = copy.deepcopy(union([run.snapshot.settings for run in runs]))
        self.data_files: dict[tuple[str, str], DataFile] = {}  # by data set and key
        self.modules: list[str] = []
        self.environments: list[str] = []
        self.changes: list[str] = []  # to what was run

    def write(self, with_rows: bool) -> None:
        self._write_modules()
        self._write_requirements("requirements.txt", [_pinned_versions(run) for run in self._runs])
        for name, entry in self.settings["datasets"].items():
            self._pin_data(name, entry, with_rows)
        for place, name, entry in estimator_entries(self.settings):
            self._make_portable(place, name, entry)
        self.settings.pop("mirrors", None)
        report = self.settings.get("report", {})
        report.pop("copy_to", None)
        if "note" in report:
            report["note"] = self._redactor.prose(report["note"])
        self.settings["output"] = OUTPUT
        text = yaml.safe_dump(self.settings, sort_keys=False, default_flow_style=None, width=100)
        write_text(self._root / "study.yaml", text)

    def _write_modules(self) -> None:
        self.modules = sorted(in_order(run.snapshot.modules for run in self._runs))
        for name in self.modules:
            sources = [r.snapshot.modules[name] for r in self._runs if name in r.snapshot.modules]
            if not all(one == sources[0] or same_syntax(one, sources[0]) for one in sources):
                raise InputError(
                    f"The merged runs used different code under the name {name}, and a bundle can "
                    "hold only one. Export each run's folder."
                )
            text, lines = self._redactor.code(sources[0])
            if lines:
                self.changes.append(f"{name}, line {listed(list(map(str, lines)))}")
            # The text is UTF-8 now, whatever encoding its first lines declare.
            text = re.sub(r"\A((?:.*\n)??[ \t]*#.*?coding[:=][ \t]*)[-\w.]+", r"\1utf-8", text)
            write_text(self._root / name, text)

    def _write_requirements(self, file: str, by_run: list[dict[str, str]]) -> None:
        lines = []
        for name in in_order(by_run):
            first, *others = in_order([one[name]] for one in by_run if name in one)
            # pip installs no Python, and optifeat comes from its source.
            line = f"# {name} {first}" if name in ("python", "optifeat") else f"{name}=={first}"
            lines.append(line + (f"  # other runs used {listed(others)}" if others else ""))
        write_text(self._root / file, "\n".join(lines) + "\n")

    def _pin_data(self, name: str, entry: dict[str, Any], with_rows: bool) -> None:
        run = next(run for run in self._runs if name in run.record.datasets)
        url = str(entry.get("url") or "")
        if url or entry.get("path"):
            entry["sha256"] = run.record.datasets[name].origin["sha256"]
        if url and (url != public_url(url) or self._redactor.trace_in(urlsplit(url).netloc)):
            self._add_file(name, "path", entry, run, with_rows)
            del entry["url"]
        elif entry.get("path"):
            self._add_file(name, "path", entry, run, with_rows)
        if entry.get("test_path"):
            self._add_file(name, "test_path", entry, run, with_rows)

    def _add_file(
        self, name: str, key: str, entry: dict[str, Any], run: FinishedRun, with_rows: bool
    ) -> None:
        """Point the entry's `key` at a place within the bundle."""
        path, sha256 = entry.get(key), run.record.datasets[name].origin[CHECKSUM_KEYS[key]]
        file = PurePosixPath(path or urlsplit(entry["url"]).path).name
        file = self._redactor.prose(file) or "table"
        if any(f.path == f"data/{file}" and f.sha256 != sha256 for f in self.data_files.values()):
            file = f"{slug(name)}{'-test' * (key != 'path')}/{file}"
        entry[key] = f"data/{file}"
        self.data_files[name, key] = DataFile(entry[key], sha256, bool(with_rows and path))
        target = self._root / entry[key]
        target.parent.mkdir(parents=True, exist_ok=True)
        if with_rows and path:
            shutil.copyfile(_file_as_run(name, Path(path), sha256, run), target)

    def _make_portable(self, place: str, name: str, entry: dict[str, Any]) -> None:
        entry.get("resources", {}).pop("partition", None)
        if entry.get("python") and entry.get("requirements"):
            # The run built this environment, and the rerun will, at the same versions.
            del entry["python"]
            used = next(filter(None, (run.record.environments.get(name) for run in self._runs)))
            pins = [f"{one}=={version}" for one, version in used.items() if one != "python"]
            entry["requirements"] = in_order([entry["requirements"], pins])
        elif entry.get("python"):
            folder = f"environments/{slug(name)}"
            entry["python"] = f"{folder}/bin/python"
            if folder not in self.environments:
                self.environments.append(folder)
                versions = [run.record.environments.get(name, {}) for run in self._runs]
                self._write_requirements(f"{folder}.txt", versions)
        for key in [key for key in entry if key not in PREDICTORS]:
            if (public := self._redactor.setting(entry[key])) != entry[key]:
                entry[key] = public
                self.changes.append(f"study.yaml, {place}.{key}")


def estimator_entries(settings: dict[str, Any], within: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield the place, name and entry of each method and classifier."""
    for kind in ("methods", *PREDICTORS):
        for name, entry in (settings.get(kind) or {}).items():
            yield f"{within}{kind}.{name}", name, entry
            yield from estimator_entries(entry, f"{kind}.{name}.")


def _pinned_versions(run: FinishedRun) -> dict[str, str]:
    """The record names a library by its module, such as umap, and pip by its distribution."""
    versions = run.record.versions
    return {name: versions[name] for name in ("python", *PACKAGES)} | run.snapshot.libraries


def _file_as_run(dataset: str, path: Path, sha256: str, run: FinishedRun) -> Path:
    """Look where the file was, and where it would be had it moved with the output folder."""
    moved = run.layout.root.resolve() / relpath(path, run.study.output)
    found = [file for file in (path, moved) if file.is_file()]
    if same := next((file for file in found if sha256_of(file) == sha256), None):
        return same
    problem = f"{found[0]} has changed since the run" if found else f"{path} is gone"
    raise InputError(
        f"datasets.{dataset}: {problem}. Put back the file with sha256 {sha256}, or run the study "
        "again, or leave out --with-rows."
    )
