"""Plain functions that score any features against class labels."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.metrics.risk import algorithm_risk, transformation_risk

__all__ = [
    "algorithm_risk",
    "transformation_risk",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "algorithm_risk": "optifeat.metrics.risk",
        "transformation_risk": "optifeat.metrics.risk",
    },
)
