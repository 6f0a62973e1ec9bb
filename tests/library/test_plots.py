import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

from optifeat import ISONLFS, LDA, ConvolutionFeatures, MinimumRiskClassifier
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
    model = LDA(width).fit(X, y)
    ax = plot_embedding(model, X, y)
    assert len(ax.get_legend().get_texts()) == 3
    if width == 2:
        np.testing.assert_allclose(ax.collections[0].get_offsets(), model.transform(X))


def test_weights_do_not_depend_on_the_columns_units():
    shown = [
        plot_components(LDA().fit(rows, y), rows).collections[0].get_array()
        for rows in (X, X * [1000, 1, 0.01, 1])
    ]
    np.testing.assert_allclose(*shown)


def test_stretches_are_the_models():
    model = ISONLFS().fit(X, y)
    assert len(plot_stretches(model).get_legend().get_texts()) == 4
    (curve,) = plot_stretches(model, ["c"]).patches
    np.testing.assert_allclose(curve.get_data().values, model.stretches_[2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_kernels_lie_side_by_side():
    model = MinimumRiskClassifier(ConvolutionFeatures(2, kernel_size=3), max_iter=3, n_starts=1)
    model.fit(*load_digits(n_class=2, return_X_y=True))
    picture = plot_kernels(model).images[0].get_array()
    np.testing.assert_allclose(picture[:, 4:].ravel(), model.theta_[1, :-1])


def test_the_wrong_kind_of_model_is_named():
    with pytest.raises(ValueError, match="needs ISONLFS, and LDA has no stretches_"):
        plot_stretches(LDA().fit(X, y))
