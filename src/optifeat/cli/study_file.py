"""Writing a commented study file for the user to edit."""

import math
from importlib.resources import files
from pathlib import Path

import jinja2
import yaml

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.config.presets import CLASSIFIERS, METHODS
from optifeat.study.metrics import METRICS

STUDY_FILE = "study.yaml"
QUICK_METHODS = ("pca", "lda", "spca", "isonlfs", "autotransform")


def write_example(folder: Path) -> Path:
    path = folder / STUDY_FILE
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or name another folder.")
    protocol = {"splits": 30, "test_fraction": 0.2}
    write_text(
        path, render(output="results", protocol=protocol, metric="accuracy", methods=QUICK_METHODS)
    )
    return path


def render(**values: object) -> str:
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quoted"] = _quoted
    template = files(__package__).joinpath("study.yaml.j2").read_text(encoding="utf-8")
    # One fit serves all the widths of a nested method, and the others here have no width to choose.
    cheap = [name for name, preset in METHODS.items() if preset.nested or name == "isonlfs"]
    shipped = {
        "shipped": " ".join(METHODS),
        "shipped_metrics": " ".join(METRICS),
        "shipped_classifiers": " ".join(CLASSIFIERS),
    }
    return environment.from_string(template).render(shipped, choose_width=cheap, **values)


def _quoted(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_quoted(key)}: {_quoted(one)}' for key, one in value.items())}}}"
    style = '"' if isinstance(value, str | list) else None
    text = yaml.safe_dump(
        value, default_style=style, default_flow_style=True, allow_unicode=True, width=math.inf
    )
    return text.strip().removesuffix("\n...")
