"""Exports that load on first use, so that importing a package costs no scikit-learn or numba."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, module_of: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`, given the module behind each name."""

    def get(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(module_of[name])
        return getattr(module, name, module)  # A name may stand for a subpackage itself.

    def names() -> list[str]:
        return sorted({*vars(sys.modules[package]), *module_of})

    return get, names
