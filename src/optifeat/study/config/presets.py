"""The methods and classifiers that a study can name without an import path."""

from dataclasses import dataclass, field
from typing import Any

from optifeat.study.estimators.spec import PASSTHROUGH

RAW = "raw"


@dataclass(frozen=True)
class Preset:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    dimension_param: str = "n_components"
    nested: bool = False
    # Rough costs of a fit per pair of training rows. They only size jobs.
    seconds_per_pair: float = 2e-7
    bytes_per_pair: float = 0


METHODS = {
    RAW: Preset(PASSTHROUGH, seconds_per_pair=0),
    "pca": Preset("sklearn.decomposition.PCA", nested=True, seconds_per_pair=0),
    "nca": Preset(
        "sklearn.neighbors.NeighborhoodComponentsAnalysis", seconds_per_pair=2e-6, bytes_per_pair=40
    ),
    "lda": Preset("optifeat.LDA", nested=True, seconds_per_pair=0),
    "spca": Preset("optifeat.SPCA", nested=True, seconds_per_pair=5e-8),
    "hda": Preset("optifeat.HDA"),
    "mmi": Preset("optifeat.MMI"),
    "isonlfs": Preset("optifeat.ISONLFS"),
    "autotransform": Preset("optifeat.AutoTransform", seconds_per_pair=5e-7),
    "mtr": Preset("optifeat.MTR", seconds_per_pair=3e-6),
    "svm-selection": Preset("optifeat.SVMFeatureSelector", seconds_per_pair=3e-6),
    "minimum-risk": Preset(
        "optifeat.MinimumRiskClassifier",
        {"features": {"estimator": "optifeat.TanhFeatures"}},
        dimension_param="features__n_components",
        seconds_per_pair=1e-6,
    ),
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
