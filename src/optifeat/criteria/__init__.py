"""Criteria to train a family under, and the base class to extend."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.criteria.base import Criterion, Evaluation
    from optifeat.criteria.parzen import ParzenInformation, ParzenLoss

__all__ = [
    "Criterion",
    "Evaluation",
    "ParzenInformation",
    "ParzenLoss",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Criterion": "optifeat.criteria.base",
        "Evaluation": "optifeat.criteria.base",
        "ParzenInformation": "optifeat.criteria.parzen",
        "ParzenLoss": "optifeat.criteria.parzen",
    },
)
