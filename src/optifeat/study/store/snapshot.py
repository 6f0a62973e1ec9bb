"""The study and the user's code as they were at planning, for `export` and `merge`.

Unlike study.json, it holds local paths and names, and is not fit to publish.
"""

import getpass
import importlib.util
import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.config.model import Study
from optifeat.study.requirements import installed_versions
from optifeat.study.store.code_digest import module_digests, needed_to_import
from optifeat.study.store.fingerprints import OWN_CODE

Code = dict[str, list[str]]  # see module_digests


class Snapshot(BaseModel):
    settings: dict[str, Any]  # with overrides applied, suites expanded and paths absolute
    modules: dict[str, str]  # the user's sources, by their place on the import path
    libraries: dict[str, str]  # what they and the estimators import or require, as pip names it
    code: dict[str, Code]  # by import path
    own_code: Code
    local_folders: list[str]
    local_names: list[str]

    @property
    def study_folder(self) -> Path:
        return Path(self.local_folders[0])


def write_snapshot(path: Path, study: Study, study_folder: Path) -> None:
    specs = study.specs()
    metrics = {name for name in study.user_metrics if "." in name}
    everywhere = sorted({one for spec in specs for one in spec.import_paths} | metrics)
    here = {one for spec in specs if not spec.python for one in spec.import_paths} | metrics
    files = needed_to_import(everywhere)[0]
    required = [one for spec in specs if not spec.python for one in spec.requirements]
    data = [file.parent for one in study.datasets.values() for file in one.files.values()]
    snapshot = Snapshot(
        settings=study.model_dump(exclude_unset=True),
        modules={name: _text(files[name]) for name in sorted(files)},
        libraries=needed_to_import(here)[1] | installed_versions(required),
        code={one: module_digests([one]) for one in everywhere},
        own_code=module_digests(OWN_CODE),
        local_folders=[
            *map(str, [study_folder, study.output, *study.mirrors, *data]),
            *local_folders(),
        ],
        local_names=local_names(),
    )
    write_text(path, json.dumps(dict(snapshot), default=str))


def read_snapshot(path: Path) -> Snapshot:
    try:
        return Snapshot.model_validate(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study again.") from None


def local_folders() -> list[str]:
    folders = [sys.prefix]
    with suppress(RuntimeError):
        folders.append(str(Path.home()))
    return folders


def local_names() -> list[str]:
    """Return the host's names and the user's."""
    host = socket.gethostname()
    names = [host, host.partition(".")[0], os.environ.get("USER", "")]
    with suppress(KeyError, OSError):  # A container's user may have no name.
        names.append(getpass.getuser())
    return list(filter(None, names))


def _text(file: Path) -> str:
    try:
        return importlib.util.decode_source(file.read_bytes())
    except (SyntaxError, ValueError):  # Python cannot import it either, so no fit has used it.
        return file.read_text(encoding="utf-8", errors="replace")
