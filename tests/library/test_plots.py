import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from optifeat import (
    HDA,
    ISONLFS,
    LDA,
    MMI,
    SPCA,
    AutoTransform,
    ConvolutionFeatures,
    MinimumRiskClassifier,
    plots,
)
from optifeat.peers.lfda import LFDA
from optifeat.peers.pls import PLS
from optifeat.plots import plot_components, plot_embedding, plot_kernels, plot_stretches

matplotlib.use("agg")
X, codes = load_iris(return_X_y=True, as_frame=True)
X.columns = ["_a", r"$\b$", "c", "d"]
y = np.array(["_one", r"$\two$", "three"])[codes]


@pytest.fixture(autouse=True)
def drawn_and_closed():
    yield
    plt.gcf().canvas.draw()  # Names that were taken for mathematics would fail here.
    plt.close("all")


@pytest.mark.parametrize("width", [1, 2])
def test_the_embedding_shows_every_class(width):
    model = LDA(width).fit(X + 0.01, y)
    ax = plot_embedding(model, X, y)
    assert len(ax.get_legend().get_texts()) == 3
    if width == 2:
        np.testing.assert_allclose(ax.collections[0].get_offsets(), model.transform(X))


@pytest.fixture
def shown(monkeypatch):
    """Return the places at which `plot_embedding` draws the rows, at any width."""
    drawn = []
    monkeypatch.setattr(plots, "_draw_classes", lambda outputs, *_: drawn.append(outputs))
    return lambda *given, **named: plot_embedding(*given, **named) and drawn.pop()


def separation(outputs, labels, groups=None):
    folds = 5 if groups is None else GroupKFold(5)
    return cross_val_score(KNeighborsClassifier(), outputs, labels, groups=groups, cv=folds).mean()


NOISE, COIN = np.random.default_rng(0).normal(size=(100, 5000)), np.arange(100) % 2
METHODS = [
    LDA(),
    HDA(2),
    SPCA(2),
    MMI(2, penalty=1),
    PLS(2),
    LFDA(2),
    PLSRegression(2),
    make_pipeline(StandardScaler(), SelectKBest(k=30), LinearDiscriminantAnalysis()),
    make_pipeline(SelectKBest(k=30), AutoTransform(2), KNeighborsClassifier()),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", METHODS, ids=lambda model: repr(model)[:30])
@pytest.mark.slow
def test_training_rows_of_noise_show_no_separation(model, shown):
    flattered, honest = [], []
    for labels in map(np.random.default_rng(0).permutation, [COIN] * 3):
        fitted = clone(model).fit(NOISE, labels)
        flattered.append(separation(shown(fitted, NOISE, labels, training=False), labels))
        honest.append(separation(outputs := shown(fitted, NOISE, labels), labels))
        assert len(np.unique(outputs, axis=0)) == 100
    assert np.mean(flattered) > 0.8 and np.mean(honest) < 0.6


@pytest.mark.filterwarnings("ignore:The model parts these rows")
@pytest.mark.parametrize("model", [LDA(), PLSRegression(2)], ids=repr)
@pytest.mark.parametrize("fitted", [slice(None), slice(60)], ids=["some of them", "among others"])
def test_training_rows_are_found_in_any_order_and_company(model, fitted, shown):
    rows = np.random.default_rng(0).permutation(100)[:80]
    outputs = shown(clone(model).fit(NOISE[fitted], COIN[fitted]), NOISE[rows], COIN[rows])
    assert separation(outputs[rows < 60], COIN[rows][rows < 60]) < 0.7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [LDA(), PLS(2), LinearDiscriminantAnalysis(), PCA(2)], ids=repr)
def test_new_rows_are_transformed_and_training_rows_keep_a_real_pattern(model, shown):
    fitted = clone(model).fit(X[::2], y[::2])
    np.testing.assert_allclose(shown(fitted, X[1::2], y[1::2]), fitted.transform(X[1::2]))
    outputs, own = shown(fitted, X[::2], y[::2]), fitted.transform(X[::2])
    assert 0 < np.linalg.norm(outputs - own) < 0.2 * np.linalg.norm(own)


def test_ours_remember_their_groups_and_others_are_told(shown):
    groups = np.arange(60).repeat(3)
    rows = NOISE[groups, :300] + np.random.default_rng(1).normal(0, 0.1, (180, 300))
    labels = groups % 2
    ours, theirs = LDA().fit(rows, labels, groups), PLSRegression(2).fit(rows, labels)
    assert separation(shown(theirs, rows, labels), labels, groups) > 0.85
    assert separation(shown(theirs, rows, labels, groups=groups), labels, groups) < 0.7
    assert separation(shown(ours, rows[::-1], labels[::-1]), labels[::-1], groups[::-1]) < 0.7


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_copies_of_a_row_are_held_out_with_it(form, shown):
    groups = np.arange(60).repeat(3)
    rows, labels = form(NOISE[groups, :300]), groups % 2
    assert separation(shown(LDA().fit(rows, labels), rows, labels), labels, groups) < 0.7


@pytest.mark.filterwarnings("ignore:The model parts these rows")
def test_a_step_that_encodes_the_target_is_refitted_too(shown):
    ids = np.random.default_rng(0).integers(100, size=(100, 30)).astype(str)
    model = make_pipeline(TargetEncoder(smooth=1), PLS(2)).fit(ids, np.sort(COIN))
    assert separation(model.transform(ids), np.sort(COIN)) > 0.8
    assert separation(shown(model, ids, np.sort(COIN)), np.sort(COIN)) < 0.7


class Islands(TransformerMixin, BaseEstimator):
    """Lays the classes out anew in each fit, as UMAP does."""

    def fit(self, X, y):
        self.model_ = KNeighborsClassifier(1).fit(X, y)
        self.places_ = np.random.default_rng(int(abs(X.sum()) * 1e3)).normal(0, 20, (8, 2))
        return self

    def transform(self, X):
        return self.places_[self.model_.predict(X)] + X[:, :2] / 100


def test_layouts_that_differ_from_fit_to_fit_are_laid_over_each_other(shown):
    labels = np.arange(160) % 8
    rows = np.random.default_rng(0).normal(size=(160, 8)) + 9 * np.eye(8)[labels]
    model = Islands().fit(rows, labels)
    np.testing.assert_allclose(shown(model, rows, labels), model.transform(rows), atol=0.5)


def test_autotransform_needs_no_refit_and_a_class_may_have_one_row(shown):
    rows = X + np.random.default_rng(0).normal(0, 0.01, X.shape)
    model = make_pipeline(StandardScaler(), AutoTransform(2))
    crossed = model.fit_transform(rows, y)
    np.testing.assert_allclose(shown(model, rows, y), crossed)
    labels = np.r_[2, np.arange(149) // 75]
    assert np.isfinite(shown(LDA(2).fit(X, labels), X, labels)).all()


@pytest.mark.parametrize(
    "model",
    [
        PLS(2),
        LinearDiscriminantAnalysis(),
        make_pipeline(StandardScaler(), PCA(3), LDA(), LogisticRegression()),
    ],
    ids=["PLS", "scikit-learn's", "pipeline"],
)
def test_the_weights_shown_give_the_outputs(model):
    ax = plot_components(clone(model).fit(X, y), X)
    transform = model[:-1] if hasattr(model, "steps") else model
    outputs = clone(transform).fit_transform(X, y)
    weights = np.asarray(ax.collections[0].get_array()).reshape(4, 2)
    found = StandardScaler().fit_transform(X) @ weights
    np.testing.assert_allclose(found, outputs - outputs.mean(axis=0), atol=1e-8)
    assert ax.get_yticklabels()[2].get_text() == "c"
    with pytest.raises(ValueError, match="feature names"):
        plot_components(clone(model).fit(X, y), X[X.columns[::-1]])


def test_weights_do_not_depend_on_the_columns_units():
    shown = [
        plot_components(LDA().fit(rows, y), rows).collections[0].get_array()
        for rows in (X, X * [1000, 1, 0.01, 1])
    ]
    np.testing.assert_allclose(*shown)


def test_stretches_are_the_models():
    model = make_pipeline(StandardScaler(), ISONLFS(), KNeighborsClassifier()).fit(X, y)
    assert len(plot_stretches(model).get_legend().get_texts()) == 4
    (curve,) = plot_stretches(model, ["c"]).patches
    np.testing.assert_allclose(curve.get_data().values, model[1].stretches_[2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_kernels_lie_side_by_side():
    model = MinimumRiskClassifier(ConvolutionFeatures(2, kernel_size=3), max_iter=3, n_starts=1)
    model.fit(*load_digits(n_class=2, return_X_y=True))
    picture = plot_kernels(make_pipeline(model)).images[0].get_array()
    np.testing.assert_allclose(picture[:, 4:].ravel(), model.theta_[1, :-1])


def test_the_wrong_kind_of_model_is_named():
    with pytest.raises(ValueError, match="needs ISONLFS, and LDA has no stretches_"):
        plot_stretches(LDA().fit(X, y))


def test_a_map_that_is_not_linear_has_no_weights():
    with pytest.raises(ValueError, match="needs a linear transform"):
        plot_components(AutoTransform().fit(X, y), X)
