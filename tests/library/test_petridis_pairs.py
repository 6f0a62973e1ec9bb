"""Each of Petridis's families under each of his criteria."""

import numpy as np
import pytest
from sklearn.base import clone

from optifeat import LearnedTransform
from optifeat.criteria import GaussianInformation, LossSensitivity, ParzenInformation, ParzenLoss
from optifeat.errors import InputError
from optifeat.estimators.knn import KNN
from optifeat.estimators.optimiser import Objective
from optifeat.families import (
    Grid,
    InvertibleLinear,
    Linear,
    RadialFeatures,
    Scaling,
    Selection,
    Stack,
    TanhFeatures,
)

LOSS = [[0, 1, 4], [2, 0, 1], [1, 3, 0]]
FAMILIES = [
    Scaling(),
    InvertibleLinear(),
    Linear(2, penalty=1.0),
    Linear(2, unit_rows=True),
    Grid(3),
    TanhFeatures(2),
]
CRITERIA = [
    ParzenInformation(),
    ParzenInformation(focus=0.7),
    ParzenLoss(),
    ParzenLoss(LOSS, focus=0.7),
    GaussianInformation(),
    GaussianInformation(0.0, priors=[1, 2, 5]),
    LossSensitivity(),
    LossSensitivity(LOSS),
]


def three_classes(rows=90):
    """Only columns 0 and 2 tell the classes apart."""
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 3
    X = random.normal(size=(rows, 4))
    X[:, [0, 2]] += np.array([[0, 0], [2.5, 0], [0, 2.5]])[labels]
    return X - X.mean(axis=0), labels


def assert_gradient(function, point, gradient, step=1e-3, tolerance=5e-3):
    """The default step is wide because the Parzen core rounds to float32."""
    moves = step * np.eye(point.size).reshape(-1, *point.shape)
    expected = [(function(point + move) - function(point - move)) / (2 * step) for move in moves]
    error = np.linalg.norm(gradient.ravel() - expected)
    assert error <= tolerance * np.linalg.norm(expected) + 1e-7


def prepared(family, X, labels):
    family = clone(family)
    family.prepare(X)
    return family, family.start(X, labels, np.random.RandomState(0), 1)


@pytest.mark.parametrize("criterion", CRITERIA, ids=repr)
@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_gradient_by_theta_and_weights(family, criterion):
    X, labels = three_classes(45)
    family, theta = prepared(family, X, labels)
    objective = Objective(family, clone(criterion), X, labels)
    weights = objective.criterion.start(family.apply(theta, X), labels) + 0.4
    _, grad_theta, grad_weights = objective.evaluate(theta, weights)
    assert_gradient(lambda moved: objective.evaluate(moved, weights)[0], theta, grad_theta)
    if weights.size:
        assert_gradient(lambda moved: objective.evaluate(theta, moved)[0], weights, grad_weights)


@pytest.mark.parametrize(
    "criterion", [*CRITERIA, ParzenInformation(angle=[[2, 1], [0, 3]])], ids=repr
)
def test_gradient_by_the_rows(criterion):
    X, labels = three_classes(30)
    z, criterion = X[:, [0, 2]], clone(criterion)
    weights = criterion.start(z, labels)
    grad_z = criterion.evaluate(z, labels, weights).grad_z
    assert_gradient(lambda moved: criterion.evaluate(moved, labels, weights).value, z, grad_z, 3e-3)


@pytest.mark.parametrize("family", [*FAMILIES, Selection(2)], ids=repr)
def test_gradient_by_the_input(family):
    X, labels = three_classes()
    family, theta = prepared(family, X, labels)
    rows = 2 * np.random.default_rng(1).normal(size=(12, 4))
    z = family.apply(theta, rows)
    grad_z = np.random.default_rng(2).normal(size=z.shape)
    found = family.pull_back_to_input(theta, rows, z, grad_z)
    assert_gradient(lambda x: np.vdot(grad_z, family.apply(theta, x)), rows, found, 1e-6, 1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("criterion", CRITERIA[::2], ids=repr)
@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_a_pair_trains_or_is_refused_by_name(family, criterion):
    X, labels = three_classes()
    model = LearnedTransform(family, criterion, max_iter=20, random_state=0)
    pair = type(family).__name__, type(criterion).__name__
    refused = {
        "GaussianInformation": ("Scaling", "InvertibleLinear", "Grid", "TanhFeatures"),
        "LossSensitivity": ("Scaling", "InvertibleLinear"),
    }
    if pair[0] in refused.get(pair[1], ()):
        with pytest.raises(InputError, match=" cannot be trained under ".join(pair)):
            model.fit(X, labels)
        return
    Z = model.fit_transform(X, labels)
    assert model.history_[-1] < model.history_[0]
    assert (np.diff(model.history_) <= 0).all()
    assert hasattr(model, "inverse_transform") == family.invertible
    assert hasattr(model, "components_") == family.linear
    if family.invertible:
        np.testing.assert_allclose(model.inverse_transform(Z), X, atol=1e-9)
    if family.linear:
        np.testing.assert_allclose((X - model.mean_) @ model.components_.T, Z, atol=1e-9)


@pytest.mark.parametrize("criterion", [GaussianInformation(), LossSensitivity()], ids=repr)
def test_a_linear_map_that_drops_nothing_is_refused_where_it_changes_nothing(criterion):
    for family in Linear(), Stack([Scaling(), Linear()]):
        with pytest.raises(InputError, match=r"cannot be trained under .* at full width"):
            LearnedTransform(family, criterion).fit(*three_classes())
    narrowing = LearnedTransform(Stack([Scaling(), Linear(2)]), criterion)
    assert narrowing.fit_transform(*three_classes()).shape == (90, 2)


@pytest.mark.parametrize("family", [RadialFeatures(2), Stack([TanhFeatures(3), Linear(2)])])
def test_the_gaussian_term_refuses_a_family_that_could_squeeze_a_class(family):
    with pytest.raises(InputError, match="under GaussianInformation: a non-linear map"):
        LearnedTransform(family, GaussianInformation()).fit(*three_classes())


@pytest.mark.parametrize("criterion", CRITERIA, ids=repr)
def test_every_criterion_finds_the_telling_columns(criterion):
    X, labels = three_classes(240)
    assert LearnedTransform(Selection(2), criterion).fit(X, labels).theta_.tolist() == [0, 2]
    model = LearnedTransform(Linear(2, init="random"), criterion, n_starts=4, random_state=0)
    model.fit(X, labels)
    basis = np.linalg.qr(model.components_.T)[0]
    assert np.square(basis[[0, 2]]).sum() / 2 > 0.85


def test_scaling_shrinks_the_noise():
    factors = np.exp(LearnedTransform(Scaling(), ParzenInformation()).fit(*three_classes()).theta_)
    assert factors[[1, 3]].max() < factors[[0, 2]].min()


def test_unit_rows_stay_of_unit_length():
    model = LearnedTransform(Linear(2, unit_rows=True), ParzenLoss()).fit(*three_classes())
    np.testing.assert_allclose(np.linalg.norm(model.components_ * model.scale_, axis=1), 1)


@pytest.mark.slow
def test_a_loss_matrix_and_its_transpose_choose_different_directions():
    def sample(rows, seed):
        # Column 0 exposes much of class 0 for certain, and column 1 as much of class 1.
        random = np.random.default_rng(seed)
        labels = np.arange(rows) % 2
        X = random.normal(size=(rows, 2))
        exposed = random.random(rows) < 0.6
        X[exposed, labels[exposed]] += random.choice([-6, 6], exposed.sum())
        return X, labels

    (X, y), (X_new, y_new) = sample(600, 0), sample(4000, 1)
    skewed = np.array([[0, 8], [1, 0]])
    losses = [skewed, skewed.T]
    models = [
        LearnedTransform(Linear(1), ParzenLoss(loss), n_starts=6, random_state=0).fit(X, y)
        for loss in losses
    ]
    assert [np.abs(model.components_).argmax() for model in models] == [0, 1]

    def mean_loss(model, loss):
        classifier = KNN(31, loss_matrix=loss).fit(model.transform(X), y)
        return loss[classifier.predict(model.transform(X_new)), y_new].mean()

    assert mean_loss(models[0], skewed) < 0.7 * mean_loss(models[1], skewed)
    assert mean_loss(models[1], skewed.T) < 0.7 * mean_loss(models[0], skewed.T)
