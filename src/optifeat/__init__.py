"""Feature transforms that make classes easier to tell apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optifeat.estimators.lda import LDA
    from optifeat.estimators.spca import SPCA

__version__ = "0.1.0"

__all__ = [
    "LDA",
    "SPCA",
]

# Names load on first use, so that importing the package costs neither scikit-learn nor numba.
_MODULE_OF = {
    "LDA": "optifeat.estimators.lda",
    "SPCA": "optifeat.estimators.spca",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
