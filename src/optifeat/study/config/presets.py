"""The methods and classifiers that a study can name without an import path."""

from dataclasses import dataclass, field
from typing import Any

from optifeat.study.estimators.spec import PASSTHROUGH

RAW = "raw"


@dataclass(frozen=True)
class Preset:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    # Each list starts with the value that wins a tie.
    tune: dict[str, list[Any]] = field(default_factory=dict)
    dimension_param: str = "n_components"
    nested: bool = False
    requirements: list[str] = field(default_factory=list)
    extra: str | None = None  # the extra that installs its library, named as that is imported
    # Rough costs of a fit: fixed, per value in the table and per pair of training rows. They only
    # size jobs.
    seconds_per_fit: float = 0.004
    seconds_per_value: float = 1e-7
    seconds_per_pair: float = 2e-7
    library_mb: int = 0
    bytes_per_pair: float = 0


METHODS = {
    RAW: Preset(PASSTHROUGH, seconds_per_pair=0),
    "pca": Preset("sklearn.decomposition.PCA", nested=True, seconds_per_pair=0),
    "nca": Preset(
        "sklearn.neighbors.NeighborhoodComponentsAnalysis", seconds_per_pair=2e-6, bytes_per_pair=40
    ),
    "lda": Preset("optifeat.LDA", nested=True, seconds_per_pair=0),
    "spca": Preset("optifeat.SPCA", nested=True, seconds_per_pair=1e-7),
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
    # docs/peers.md gives the reasons for the peers' settings.
    "pls": Preset(
        "optifeat.peers.pls.PLS", nested=True, seconds_per_value=3e-6, seconds_per_pair=0
    ),
    "lfda": Preset(
        "optifeat.peers.lfda.LFDA",
        tune={"shrinkage": [0.1, 0, 0.5]},
        nested=True,
        seconds_per_pair=2e-8,
        bytes_per_pair=32,
    ),
    "lmnn": Preset(
        "optifeat.peers.lmnn.LMNN",
        tune={"n_neighbors": [3, 7]},
        requirements=["metric-learn==0.7.0", "scikit-learn>=1.6,<1.8"],
        seconds_per_fit=1,
        seconds_per_pair=3e-5,
        library_mb=150,
        bytes_per_pair=200,
    ),
    "kernel-lda": Preset(
        "optifeat.peers.kernel_lda.KernelLDA",
        tune={"relative_gamma": [1, 0.25, 4], "alpha": [0.1, 1, 0.01]},
        nested=True,
        seconds_per_pair=1e-7,
        bytes_per_pair=32,
    ),
    "umap": Preset(
        "optifeat.peers.umap.UMAP",
        # With a seed it takes one job alone. The layout is its default, which is due to change.
        {"n_jobs": 1, "compatibility_layout": True},
        tune={"n_neighbors": [15, 5, 50]},
        extra="umap",
        seconds_per_fit=1,
        seconds_per_value=1e-4,
        seconds_per_pair=0,
        library_mb=500,
    ),
    "select-k": Preset(
        "sklearn.feature_selection.SelectKBest",
        {"k": "all"},
        dimension_param="k",
        seconds_per_pair=0,
    ),
}

# libsvm has no limit of its own, and can run for hours on unscaled columns.
_SVM_STEPS = 1_000_000

CLASSIFIERS = {
    "knn": Preset("optifeat.estimators.knn.KNN", seconds_per_pair=5e-9),
    "local-kernel": Preset("optifeat.LocalKernelClassifier", seconds_per_pair=5e-7),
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
    "svm-tuned": Preset(
        "sklearn.svm.SVC",
        {"kernel": "rbf", "max_iter": _SVM_STEPS},
        tune={"C": [1, 0.1, 10, 100], "gamma": ["scale", 0.001, 0.01, 0.1, 1]},
        seconds_per_pair=5e-8,
    ),
    "forest": Preset(
        "sklearn.ensemble.RandomForestClassifier",
        {"n_estimators": 500, "n_jobs": -1},  # as many threads as the job was granted
        seconds_per_fit=0.6,
        seconds_per_value=2e-5,
        seconds_per_pair=0,
    ),
    "boosting": Preset(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        # Stopping early holds rows out across groups, and fails on a class of one row.
        {"early_stopping": False},
        tune={"learning_rate": [0.1, 0.03, 0.3], "min_samples_leaf": [20, 3]},
        seconds_per_fit=0.2,
        seconds_per_value=2e-5,
        seconds_per_pair=0,
    ),
    "catboost": Preset(
        "optifeat.peers.catboost.CatBoost",
        extra="catboost",
        seconds_per_fit=2,
        seconds_per_value=3e-4,
        seconds_per_pair=0,
        library_mb=200,
    ),
    "xrfm": Preset(
        "optifeat.peers.xrfm.XRFM",
        tune={"bandwidth": [10, 2, 50], "reg": [0.001, 0.1], "diag": [True, False]},
        extra="xrfm",
        seconds_per_fit=0.03,
        seconds_per_pair=5e-7,
        library_mb=500,
        bytes_per_pair=24,
    ),
    "majority": Preset("sklearn.dummy.DummyClassifier", seconds_per_pair=0),
}
