"""Plain functions that score any features against class labels."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.metrics.bounds import bayes_error_bounds
    from optifeat.metrics.gaussian import information_split, negentropy
    from optifeat.metrics.parzen import bayes_loss, loss_sensitivity, mutual_information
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
        "bayes_error_bounds": "optifeat.metrics.bounds",
        "bayes_loss": "optifeat.metrics.parzen",
        "information_split": "optifeat.metrics.gaussian",
        "loss_sensitivity": "optifeat.metrics.parzen",
        "mutual_information": "optifeat.metrics.parzen",
        "negentropy": "optifeat.metrics.gaussian",
        "transformation_risk": "optifeat.metrics.risk",
    },
)
