"""One value and gradient of the Parzen core."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import ThreadpoolController, threadpool_limits

from benchmarks.speed.measuring import Seconds, print_header, print_row, timed
from benchmarks.speed.tables import standardised_split
from optifeat.criteria.parzen import ParzenCriterion
from optifeat.estimators.optimiser import Objective
from optifeat.families import Linear
from optifeat.numerics.columns import principal_axes
from optifeat.numerics.threads import borrowed_threads

ROWS, WIDTHS = 5000, (2, 36)
Work = Callable[[], tuple[float, np.ndarray]]


class OwnPosterior(ParzenCriterion):
    """NCA's cost. It takes as long as any other, and lets NCA's result check ours."""

    focus, angle = 1.0, None

    def row_costs(
        self, posteriors: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        slopes = -np.eye(posteriors.shape[1])[labels]
        return (slopes * posteriors).sum(axis=1), slopes


def one_thread() -> None:
    """One value and gradient on 5,000 rows of satimage, one thread; least CPU time of 5 rounds."""
    square = np.random.default_rng(0).random((1500, 1500), np.float32)
    print_header(
        "outputs", "ours, ms", "NCA, ms", "ratio", "ns a pair", "gradient's relative error",
        "GFLOP/s", "float32 product, GFLOP/s",
    )  # fmt: skip
    with threadpool_limits(1):
        for width in WIDTHS:
            ours, theirs = _evaluations(width)
            mine, nca, product = _least(5, ours, theirs, partial(np.matmul, square, square))
            exact = theirs()[1]
            error = np.linalg.norm(ours()[1].ravel() - exact) / np.linalg.norm(exact)
            # The distances, and the gradient at each end of a pair, are three products.
            flops = 3 * 2 * width * ROWS**2
            print_row(
                width, 1e3 * mine.cpu, 1e3 * nca.cpu, nca.cpu / mine.cpu, 1e9 * mine.cpu / ROWS**2,
                f"{error:.0e}", flops / mine.cpu / 1e9, 2 * len(square) ** 3 / product.cpu / 1e9,
            )  # fmt: skip


def two_threads() -> None:
    """The same on two threads and on one; least wall time of 30 rounds. Needs two idle cores."""
    with threadpool_limits(2), borrowed_threads as allowed:
        if allowed < 2:
            raise SystemExit("Unset OMP_NUM_THREADS and NUMBA_NUM_THREADS, or allow two threads.")
    print_header("outputs", "one thread, ms", "two, ms", "ratio", "same bits")
    for width in WIDTHS:
        ours = _evaluations(width)[0]
        runs = [ThreadpoolController().wrap(limits=count)(ours) for count in (1, 2)]
        one, two = _least(30, *runs)
        same = all(map(np.array_equal, runs[0](), runs[1]()))
        print_row(width, 1e3 * one.wall, 1e3 * two.wall, one.wall / two.wall, same)


def _evaluations(width: int) -> tuple[Work, Work]:
    """Return our evaluation and NCA's, both of the mean cost on the leading principal axes."""
    split = standardised_split("satimage")
    X, labels = np.ascontiguousarray(split.train[:ROWS]), split.train_labels[:ROWS]
    theta = principal_axes(X)[:, :width].T.copy()
    objective = Objective(Linear(width), OwnPosterior(), X, labels)
    weights = objective.criterion.start(X @ theta.T, labels)
    nca, same_class = NeighborhoodComponentsAnalysis(), labels[:, None] == labels
    nca.n_iter_ = 1

    @borrowed_threads  # as in a fit
    def ours() -> tuple[float, np.ndarray]:
        return objective.evaluate(theta, weights)[:2]

    # NCA has no public way to a single evaluation.
    return ours, partial(nca._loss_grad_lbfgs, theta.ravel(), X, same_class, -1 / ROWS)


def _least(rounds: int, *works: Callable[[], object]) -> list[Seconds]:
    """Take turns, so that a slow spell of the machine meets them all."""
    times = [[timed(work) for work in works] for _ in range(rounds)]
    return [Seconds(*least) for least in np.min(times, axis=0)]
