import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from optifeat import LearnedTransform
from optifeat.criteria import Criterion, Evaluation, ParzenInformation
from optifeat.errors import InputError
from optifeat.estimators.optimiser import optimise
from optifeat.families import Family, Linear, Selection

X, LABELS = np.ones((4, 1)), np.array([0, 1, 0, 1])


class Constant(Family):
    """z is theta itself, from the listed starts."""

    def __init__(self, starts):
        self.starts = starts

    def start(self, X, labels, random, attempt):
        return np.array([float(self.starts[attempt])])

    def apply(self, theta, X):
        return X * theta

    def pull_back(self, theta, X, z, grad_z):
        return (grad_z * X).sum(axis=0)


class Curve(Criterion):
    def __init__(self, value, slope):
        self.value = value
        self.slope = slope

    def evaluate(self, z, labels, weights):
        self.last_seen = z.mean()
        return Evaluation(self.value(z).mean(), self.slope(z) / len(z))


class LeastSquares(Criterion):
    def start(self, z, labels):
        return np.zeros(z.shape[1])

    def evaluate(self, z, labels, weights):
        errors = z @ weights - (labels - labels.mean())
        return Evaluation(errors @ errors / 2, np.outer(errors, weights), errors @ z)


TWO_WELLS = Curve(lambda z: (z**2 - 9) ** 2 / 9 + z, lambda z: 4 * z * (z**2 - 9) / 9 + 1)


def test_the_lowest_start_wins_and_keeps_its_own_criterion():
    solution = optimise(Constant([3, -3, 3.5]), TWO_WELLS, X, LABELS, n_starts=3, tol=1e-12)
    assert solution.theta[0] == pytest.approx(np.roots([4 / 9, 0, -4, 1]).min(), abs=1e-5)
    assert solution.criterion.last_seen == solution.theta[0]
    assert not hasattr(TWO_WELLS, "last_seen")


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="Constant under Curve.*max_iter=1"):
        assert optimise(Constant([20]), TWO_WELLS, X, LABELS, max_iter=1).n_iter == 1


def test_a_trial_step_that_overflows_is_taken_back():
    cliff = Curve(lambda z: np.exp(2000 * z) / 2000 - z, lambda z: np.exp(2000 * z) - 1)
    solution = optimise(Constant([-0.3]), cliff, X, LABELS, tol=1e-12)
    assert solution.theta[0] == pytest.approx(0, abs=1e-4)


def test_a_start_without_a_value_is_refused():
    with pytest.raises(InputError, match="NaN or infinite at the start"):
        optimise(Constant([1]), Curve(lambda z: z * np.nan, np.sign), X, LABELS)


@pytest.mark.parametrize("family", [Linear(1, init="random"), Selection(3)], ids=repr)
def test_a_criterions_own_weights_are_optimised(family):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    labels = (rows.sum(axis=1) > 0).astype(int)
    solution = optimise(family, LeastSquares(), rows, labels, tol=1e-12, random_state=0)
    assert solution.value == pytest.approx(np.linalg.lstsq(rows, labels - labels.mean())[1][0] / 2)


def test_swaps_mend_a_greedy_first_choice():
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 400))
    rows = np.column_stack([a + b + noise, a, b])  # best alone, but useless beside the other two
    model = LearnedTransform(Selection(2), ParzenInformation()).fit(rows, a + b > 0)
    assert model.theta_.tolist() == [1, 2]


def test_a_part_must_be_an_instance():
    with pytest.raises(InputError, match="family must be an instance of Family"):
        LearnedTransform(Linear, ParzenInformation()).fit(X, LABELS)
