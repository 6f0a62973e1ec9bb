"""Plain functions that score any features against class labels."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.metrics.information import (
        bayes_error_bounds,
        bayes_loss,
        information_split,
        loss_sensitivity,
        mutual_information,
        negentropy,
    )
    from optifeat.metrics.risk import algorithm_risk, transformation_risk

__all__ = [
    "algorithm_risk",
    "bayes_error_bounds",
    "bayes_loss",
    "information_split",
    "loss_sensitivity",
    "mutual_information",
    "negentropy",
    "transformation_risk",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "algorithm_risk": "optifeat.metrics.risk",
        "bayes_error_bounds": "optifeat.metrics.information",
        "bayes_loss": "optifeat.metrics.information",
        "information_split": "optifeat.metrics.information",
        "loss_sensitivity": "optifeat.metrics.information",
        "mutual_information": "optifeat.metrics.information",
        "negentropy": "optifeat.metrics.information",
        "transformation_risk": "optifeat.metrics.risk",
    },
)
