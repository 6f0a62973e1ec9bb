"""What the shipped methods and classifiers are, in a paper's words."""

from typing import Any, NamedTuple

from optifeat.report import references as works
from optifeat.report.references import Prose
from optifeat.report.sections.methods_text.phrases import value_text
from optifeat.study.config import presets
from optifeat.study.estimators.spec import PASSTHROUGH

_SVM = ("a support vector machine", works.SVM)
_NAMES: dict[str, Prose] = {
    presets.RAW: "no transform",
    "pca": ("principal component analysis", works.PCA),
    "nca": ("neighbourhood components analysis", works.NCA),
    "lda": ("linear discriminant analysis", works.LDA),
    "spca": ("supervised principal component analysis", works.SPCA, works.OPTIMAL_TRANSFORMS),
    "hda": ("heteroscedastic discriminant analysis", works.HDA),
    "mmi": ("a projection of maximal mutual information", works.OPTIMAL_TRANSFORMS),
    "isonlfs": (
        "a reconstruction of isotropic non-linear feature scaling",
        works.OPTIMAL_TRANSFORMS,
    ),
    "autotransform": "optifeat's AutoTransform",
    "mtr": ("a projection of minimum risk for an SVM", works.MINIMUM_RISK),
    "svm-selection": ("feature selection of minimum risk for an SVM", works.MINIMUM_RISK),
    "minimum-risk": ("features of minimum risk for a linear classifier", works.MINIMUM_RISK),
    "pls": ("partial least squares on class indicators", works.PLS),
    "lfda": ("local Fisher discriminant analysis", works.LFDA),
    "lmnn": (
        ("large margin nearest neighbour", works.LMNN),
        (" from metric-learn", works.METRIC_LEARN),
    ),
    "kernel-lda": ("kernel discriminant analysis", works.KERNEL_FISHER, works.KERNEL_LDA),
    "umap": ("supervised UMAP", works.UMAP),
    "select-k": "univariate feature selection",
    "knn": ("k-nearest neighbours", works.KNN),
    "local-kernel": (
        "a reconstruction of the locally adaptive kernel classifier",
        works.OPTIMAL_TRANSFORMS,
    ),
    "logistic": "logistic regression",
    "svm-poly2": _SVM,
    "svm-rbf": _SVM,
    "svm-tuned": _SVM,
    "forest": ("a random forest", works.FOREST),
    "boosting": ("scikit-learn's histogram gradient boosting", works.BOOSTING),
    "catboost": ("CatBoost", works.CATBOOST),
    "xrfm": ("xRFM", works.XRFM),
    "majority": "a guess that ignores the columns",
}
_PRESETS = presets.METHODS | presets.CLASSIFIERS
# Classes that do the same as a shipped name, beside those of the presets.
_PATHS = {
    "sklearn.discriminant_analysis.LinearDiscriminantAnalysis": "lda",
    "sklearn.cross_decomposition.PLSRegression": "pls",
    "sklearn.feature_selection.SelectKBest": "select-k",
    "sklearn.neighbors.KNeighborsClassifier": "knn",
    "sklearn.ensemble.RandomForestClassifier": "forest",
    "sklearn.ensemble.HistGradientBoostingClassifier": "boosting",
    "metric_learn.LFDA": "lfda",
    "metric_learn.LMNN": "lmnn",
    "umap.UMAP": "umap",
    "catboost.CatBoostClassifier": "catboost",
} | {one.estimator: name for name, one in _PRESETS.items()}


class _Default(NamedTuple):
    words: str
    params: tuple[str, ...]  # Setting any of these makes the words untrue.


_DEFAULTS = {
    "knn": _Default("k chosen by leave-one-out on the training rows", ("n_neighbors",)),
    "lfda": _Default("as implemented in optifeat", ()),
    "kernel-lda": _Default("with an RBF kernel, as implemented in optifeat", ()),
    "select-k": _Default("by the ANOVA F statistic", ("score_func",)),
    "majority": _Default("always the largest class of the training rows", ("strategy",)),
}


def what_it_is(name: str, entry: dict[str, Any]) -> list[Prose]:
    """Describe a study file's entry. Its name counts only where it names no estimator."""
    estimator = entry.get("estimator") or name
    if estimator == PASSTHROUGH:
        estimator = presets.RAW
    given = {param for key in ("params", "tune", "sweep") for param in entry.get(key, {})}
    facts: list[Prose] = [estimator] * (estimator != name)
    params = entry.get("params", {})
    if estimator in _PATHS:
        facts = [_NAMES.get(_PATHS[estimator], _PATHS[estimator]), estimator]
    elif estimator in _NAMES:
        default = _DEFAULTS.get(estimator)
        holds = default and given.isdisjoint(default.params)
        facts = [_NAMES[estimator], *([default.words] if default and holds else [])]
    if preset := _PRESETS.get(estimator):
        # What a shipped name sets is not its library's default, so a reader must be told.
        unsaid = {*given, preset.dimension_param, "n_jobs"}
        params = {k: v for k, v in preset.params.items() if k not in unsaid} | params
    return facts + [f"{param} = {value_text(value)}" for param, value in params.items()]
