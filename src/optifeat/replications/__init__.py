"""What a study needs of a replicated paper."""

import importlib
from collections.abc import Callable
from typing import Any


def fits_module(paper: str) -> str:
    return f"optifeat.exhibits.{paper.replace('-', '_')}"


def compute_fits(paper: str, load: Callable[[str], Any], seed: int) -> dict[str, Any]:
    return importlib.import_module(fits_module(paper)).compute(load, seed)
