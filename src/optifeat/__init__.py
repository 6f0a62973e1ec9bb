"""Feature transforms that make classes easier to tell apart."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat import criteria, families
    from optifeat.estimators.isonlfs import ISONLFS
    from optifeat.estimators.lda import LDA
    from optifeat.estimators.learned import LearnedTransform
    from optifeat.estimators.spca import SPCA

__version__ = "0.1.0"

__all__ = [
    "ISONLFS",
    "LDA",
    "SPCA",
    "LearnedTransform",
    "criteria",
    "families",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "ISONLFS": "optifeat.estimators.isonlfs",
        "LDA": "optifeat.estimators.lda",
        "LearnedTransform": "optifeat.estimators.learned",
        "SPCA": "optifeat.estimators.spca",
        "criteria": "optifeat.criteria",
        "families": "optifeat.families",
    },
)
