"""The methods and classifiers that a study can name without an import path."""

from dataclasses import dataclass, field, replace
from typing import Any

from optifeat.study.estimators.spec import PASSTHROUGH

RAW = "raw"
# The module that each extra installs.
LIBRARIES = {"catboost": "catboost", "realmlp": "pytabkit", "umap": "umap", "xrfm": "xrfm"}


@dataclass(frozen=True)
class Preset:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    # Each list starts with the value that wins a tie.
    tune: dict[str, list[Any]] = field(default_factory=dict)
    dimension_param: str = "n_components"
    nested: bool = False
    is_linear: bool = False
    requirements: list[str] = field(default_factory=list)
    depends_on_scale: bool = False  # If so, the study gives it inputs of unit spread.
    extra: str | None = None  # the extra that installs its library


METHODS = {
    RAW: Preset(PASSTHROUGH),
    "pca": Preset("sklearn.decomposition.PCA", nested=True, is_linear=True),
    "nca": Preset("optifeat.peers.nca.NCA", is_linear=True),
    "lda": Preset("optifeat.LDA", nested=True, is_linear=True),
    "spca": Preset("optifeat.SPCA", nested=True, is_linear=True),
    "hda": Preset("optifeat.HDA", is_linear=True),
    "mmi": Preset("optifeat.MMI", is_linear=True),
    "isonlfs": Preset("optifeat.ISONLFS"),
    "autotransform": Preset("optifeat.AutoTransform"),
    "autoembedding": Preset("optifeat.AutoEmbedding"),
    "mtr": Preset("optifeat.MTR"),
    "svm-selection": Preset("optifeat.SVMFeatureSelector"),
    "minimum-risk": Preset(
        "optifeat.MinimumRiskClassifier",
        {"features": {"estimator": "optifeat.TanhFeatures"}},
        dimension_param="features__n_components",
    ),
    # docs/peers.md gives the reasons for the peers' settings.
    "pls": Preset("optifeat.peers.pls.PLS", nested=True, is_linear=True),
    "sir": Preset(
        "optifeat.peers.sir.SIR", tune={"shrinkage": [0, 0.1, 0.5]}, nested=True, is_linear=True
    ),
    "lfda": Preset(
        "optifeat.peers.lfda.LFDA",
        is_linear=True,
        tune={"shrinkage": [0.1, 0, 0.5]},
        nested=True,
    ),
    "lmnn": Preset(
        "optifeat.peers.lmnn.LMNN",
        is_linear=True,
        tune={"n_neighbors": [3, 7]},
        requirements=["metric-learn==0.7.0", "scikit-learn>=1.6,<1.8"],
    ),
    "kernel-lda": Preset(
        "optifeat.peers.kernel_lda.KernelLDA",
        tune={"relative_gamma": [1, 0.25, 4], "alpha": [0.1, 1, 0.01]},
        nested=True,
    ),
    "umap": Preset(
        "optifeat.peers.umap.UMAP",
        # With a seed it takes one job alone. The layout is its default, which is due to change.
        {"n_jobs": 1, "compatibility_layout": True},
        tune={"n_neighbors": [15, 5, 50]},
        extra="umap",
    ),
    "select-k": Preset(
        "sklearn.feature_selection.SelectKBest",
        {"k": "all"},
        dimension_param="k",
    ),
}

# libsvm has no limit of its own, and can run for hours on unscaled columns.
_SVM_STEPS = 1_000_000

CLASSIFIERS = {
    "knn": Preset("optifeat.estimators.knn.KNN"),
    "local-kernel": Preset("optifeat.LocalKernelClassifier"),
    "logistic": Preset(
        "sklearn.linear_model.LogisticRegression", {"max_iter": 1000}, depends_on_scale=True
    ),
    "svm-poly2": Preset(
        "sklearn.svm.SVC",
        {"kernel": "poly", "degree": 2, "coef0": 1, "max_iter": _SVM_STEPS},
    ),
    "svm-rbf": Preset("sklearn.svm.SVC", {"kernel": "rbf", "max_iter": _SVM_STEPS}),
    "svm-tuned": Preset(
        "sklearn.svm.SVC",
        {"kernel": "rbf", "max_iter": _SVM_STEPS},
        tune={"C": [1, 0.1, 10, 100], "gamma": ["scale", 0.001, 0.01, 0.1, 1]},
        depends_on_scale=True,
    ),
    "forest": Preset(
        "sklearn.ensemble.RandomForestClassifier",
        {"n_estimators": 500, "n_jobs": -1},  # as many threads as the job was granted
        depends_on_scale=True,  # Its trees take values within 1e-7 for equal.
    ),
    "boosting": Preset(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        # Stopping early holds rows out across groups, and fails on a class of one row.
        {"early_stopping": False},
        tune={"learning_rate": [0.1, 0.03, 0.3], "min_samples_leaf": [20, 3]},
    ),
    "catboost": Preset(
        "optifeat.peers.catboost.CatBoost",
        extra="catboost",
    ),
    "xrfm": Preset(
        "optifeat.peers.xrfm.XRFM",
        tune={"bandwidth": [10, 2, 50], "reg": [0.001, 0.1], "diag": [True, False]},
        depends_on_scale=True,
        extra="xrfm",
    ),
    "realmlp": Preset("optifeat.peers.realmlp.RealMLP", extra="realmlp"),
    "majority": Preset("sklearn.dummy.DummyClassifier"),
}

# The methods that take a numeric target, where they differ from the above. The rest need classes.
METHODS_FOR_NUMBERS = {
    name: METHODS[name]
    for name in (RAW, "pca", "spca", "autotransform", "autoembedding", "pls", "sir")
} | {
    "minimum-risk": replace(METHODS["minimum-risk"], estimator="optifeat.MinimumRiskRegressor"),
    "umap": replace(METHODS["umap"], params=METHODS["umap"].params | {"target_metric": "l2"}),
    "select-k": replace(METHODS["select-k"], estimator="optifeat.peers.select_k.SelectKCorrelated"),
}

REGRESSORS = {
    "knn": Preset("optifeat.estimators.knn_regressor.KNNRegressor"),
    "linear": Preset(
        "sklearn.linear_model.Ridge",
        tune={"alpha": [1, 0.001, 0.1, 10, 100, 1000, 10000]},
        depends_on_scale=True,
    ),
    "forest": replace(CLASSIFIERS["forest"], estimator="sklearn.ensemble.RandomForestRegressor"),
    "boosting": replace(
        CLASSIFIERS["boosting"], estimator="sklearn.ensemble.HistGradientBoostingRegressor"
    ),
    "catboost": replace(
        CLASSIFIERS["catboost"], estimator="optifeat.peers.catboost.CatBoostRegressor"
    ),
    "xrfm": replace(CLASSIFIERS["xrfm"], estimator="optifeat.peers.xrfm.XRFMRegressor"),
    "realmlp": replace(CLASSIFIERS["realmlp"], estimator="optifeat.peers.realmlp.RealMLPRegressor"),
}
