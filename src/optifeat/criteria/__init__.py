"""Criteria to train a family under, and the base class to extend."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.criteria.base import Criterion, Evaluation
    from optifeat.criteria.gaussian import GaussianInformation
    from optifeat.criteria.linear_risk import LinearRisk
    from optifeat.criteria.parzen import ParzenInformation, ParzenLoss
    from optifeat.criteria.sensitivity import LossSensitivity
    from optifeat.criteria.svm_bounds import RadiusMargin, SpanBound

__all__ = [
    "Criterion",
    "Evaluation",
    "GaussianInformation",
    "LinearRisk",
    "LossSensitivity",
    "ParzenInformation",
    "ParzenLoss",
    "RadiusMargin",
    "SpanBound",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Criterion": "optifeat.criteria.base",
        "Evaluation": "optifeat.criteria.base",
        "GaussianInformation": "optifeat.criteria.gaussian",
        "LinearRisk": "optifeat.criteria.linear_risk",
        "LossSensitivity": "optifeat.criteria.sensitivity",
        "ParzenInformation": "optifeat.criteria.parzen",
        "ParzenLoss": "optifeat.criteria.parzen",
        "RadiusMargin": "optifeat.criteria.svm_bounds",
        "SpanBound": "optifeat.criteria.svm_bounds",
    },
)
