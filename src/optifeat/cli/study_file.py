"""Writing a commented study file for the user to edit."""

import itertools
import math
import os
from importlib.resources import files
from pathlib import Path

import jinja2
import yaml

from optifeat.errors import InputError, suggest
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.study.config.presets import METHODS, RAW
from optifeat.study.store.layout import Layout

STUDY_FILE = "study.yaml"
QUICK_METHODS = ("pca", "lda", "spca", "isonlfs", "autotransform")
QUICK_SPLITS = 10
QUICK_ROWS = 5000


def write_example(folder: Path) -> Path:
    path = folder / STUDY_FILE
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or name another folder.")
    write_text(path, _render(output="results", table=None, splits=30, methods=QUICK_METHODS))
    return path


def write_comparison(
    file: Path, target: str, folder: Path, splits: int, methods: list[str]
) -> Path:
    """Write the study of one table. An earlier, different study file is kept beside it."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    for name in methods:
        if name not in METHODS:
            raise InputError(f"--methods: there is no method {name!r}. {suggest(name, METHODS)}")
    Layout(folder).check_is_ours()
    table = {
        "name": file.name.partition(".")[0].strip() or "table",
        "path": _path_from(folder.resolve(), file.resolve()),
        "target": target,
        "max_rows": QUICK_ROWS,
    }
    others = [name for name in dict.fromkeys(methods) if name != RAW]
    text = _render(output=".", table=table, splits=splits, methods=others)
    path = folder / STUDY_FILE
    if path.exists() and path.read_bytes() != text.encode():
        names = (folder / f"study-{number}.yaml" for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        say(f"The earlier study file is now {kept}")
    write_text(path, text)
    return path


def _path_from(folder: Path, file: Path) -> str:
    """Relative where the two lie close, and so are likely to be moved together."""
    relative = os.path.relpath(file, folder)
    is_close = Path(relative).parts.count("..") <= 2 and not relative.startswith("~")
    return relative if is_close else str(file)


def _render(**values: object) -> str:
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quoted"] = _quoted
    template = files(__package__).joinpath("study.yaml.j2").read_text(encoding="utf-8")
    # One fit serves all the widths of a nested method, and the others here have no width to choose.
    cheap = [name for name, preset in METHODS.items() if preset.nested or name == "isonlfs"]
    shipped = " ".join(METHODS)
    return environment.from_string(template).render(shipped=shipped, choose_width=cheap, **values)


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()
