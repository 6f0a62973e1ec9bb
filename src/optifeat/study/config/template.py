"""Writing settings as a commented study file, for the user to edit."""

import itertools
import math
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import yaml

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.config.presets import CLASSIFIERS, METHODS, REGRESSORS
from optifeat.study.metrics import METRICS

STUDY_FILE = "study.yaml"
_EXAMPLE = {
    "output": "results",
    "protocol": {"splits": 30, "test_fraction": 0.2, "seed": 0},
    "dimensions": [2, "auto", "full"],
    "metric": "accuracy",
    "datasets": {"wine": {"builtin": "wine"}},
    "methods": {name: {} for name in ("raw", "pca", "lda", "spca", "isonlfs")}
    | {"autotransform": {"dimensions": [2, "full"]}},
    "classifiers": {"knn": {}},
}


def write_example(folder: Path) -> Path:
    path = folder / STUDY_FILE
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or name another folder.")
    write_text(path, study_text(_EXAMPLE))
    return path


def write_study(folder: Path, text: str) -> Path:
    """An earlier, different study file is kept beside it, as study-1.yaml and so on."""
    path = folder / STUDY_FILE
    if path.exists() and path.read_bytes() != text.encode():
        names = (folder / f"study-{number}.yaml" for number in itertools.count(1))
        path.rename(next(name for name in names if not name.exists()))
    write_text(path, text)
    return path


def study_text(settings: dict[str, Any]) -> str:
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["yaml"] = _in_one_line
    template = files(__package__).joinpath("study.yaml.j2").read_text(encoding="utf-8")
    shipped = {
        "methods": METHODS,
        "metrics": METRICS,
        "classifiers": CLASSIFIERS,
        "regressors": REGRESSORS,
    }
    return environment.from_string(template).render(settings=settings, shipped=shipped)


def _in_one_line(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_in_one_line(k)}: {_in_one_line(v)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_one_line, value))}]"
    is_word = not isinstance(value, str) or value.replace("-", "_").isidentifier()
    style = None if is_word else '"'
    text = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=math.inf)
    return text.strip().removesuffix("\n...")
