"""The methods and classifiers that a study can name without an import path."""

from dataclasses import dataclass, field
from typing import Any

PASSTHROUGH = "passthrough"
RAW = "raw"


@dataclass(frozen=True)
class Preset:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    tune: dict[str, list[Any]] = field(default_factory=dict)
    dimension_param: str = "n_components"
    nested: bool = False
    # A rough fit time per pair of training rows. It only sizes jobs.
    seconds_per_pair: float = 2e-7


METHODS = {
    RAW: Preset(PASSTHROUGH, seconds_per_pair=0),
    "pca": Preset("sklearn.decomposition.PCA", nested=True, seconds_per_pair=0),
    "nca": Preset("sklearn.neighbors.NeighborhoodComponentsAnalysis", seconds_per_pair=2e-6),
    "lda": Preset("optifeat.LDA", nested=True, seconds_per_pair=0),
    "spca": Preset("optifeat.SPCA", nested=True, seconds_per_pair=5e-8),
}

# libsvm has no limit of its own, and can run for hours on unscaled columns.
_SVM_STEPS = 1_000_000

CLASSIFIERS = {
    "knn": Preset("optifeat.estimators.knn.KNN", seconds_per_pair=5e-9),
    "logistic": Preset(
        "sklearn.linear_model.LogisticRegression", {"max_iter": 1000}, seconds_per_pair=0
    ),
    "svm-poly2": Preset(
        "sklearn.svm.SVC",
        {"kernel": "poly", "degree": 2, "coef0": 1, "max_iter": _SVM_STEPS},
        seconds_per_pair=5e-8,
    ),
    "svm-rbf": Preset(
        "sklearn.svm.SVC", {"kernel": "rbf", "max_iter": _SVM_STEPS}, seconds_per_pair=5e-8
    ),
}
