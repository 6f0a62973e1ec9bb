"""One value and gradient of the Parzen core."""

from collections.abc import Callable
from functools import partial
from typing import Any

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
SHRUNK = 0.1  # At this scale every row is near every other, and the core can skip none.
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
    """One value and gradient on 5,000 rows of satimage, one thread; least CPU time of 15 rounds."""
    square = np.random.default_rng(0).random((1500, 1500), np.float32)
    print_header(
        "outputs", "scale", "ours, ms", "NCA, ms", "ratio", "ns a pair",
        "gradient's relative error", "GFLOP/s if none skipped", "float32 product, GFLOP/s",
    )  # fmt: skip
    with threadpool_limits(1):
        for width, scale in [*((width, 1.0) for width in WIDTHS), (WIDTHS[-1], SHRUNK)]:
            ours, theirs = _evaluations(width, scale)
            mine, nca, product = _least(15, ours, theirs, partial(np.matmul, square, square))
            exact = theirs()[1]
            error = np.linalg.norm(ours()[1].ravel() - exact) / np.linalg.norm(exact)
            # The distances, and the gradient at each end of a pair, are three products.
            flops = 3 * 2 * width * ROWS**2
            print_row(
                width, scale, 1e3 * mine.cpu, 1e3 * nca.cpu, nca.cpu / mine.cpu,
                1e9 * mine.cpu / ROWS**2, f"{error:.0e}", flops / mine.cpu / 1e9,
                2 * len(square) ** 3 / product.cpu / 1e9,
            )  # fmt: skip


def two_threads() -> None:
    """The same on two threads and on one; least wall time of 200 rounds. Needs two idle cores."""
    with threadpool_limits(2), borrowed_threads as allowed:
        if allowed < 2:
            raise SystemExit("Unset OMP_NUM_THREADS and NUMBA_NUM_THREADS, or allow two threads.")
    square = np.random.default_rng(0).random((1000, 1000), np.float32)
    print_header("outputs", "one thread, ms", "two, ms", "ratio", "same bits", "BLAS's own ratio")
    for width in WIDTHS:
        ours = _evaluations(width)[0]
        runs = _on_one_and_two(ours)
        one, two = _least(200, *runs)
        # Apart, since BLAS's threads keep a core busy for a while after their work.
        alone, shared = _least(50, *_on_one_and_two(partial(np.matmul, square, square)))
        same = all(map(np.array_equal, runs[0](), runs[1]()))
        ratio, ceiling = one.wall / two.wall, alone.wall / shared.wall
        print_row(width, 1e3 * one.wall, 1e3 * two.wall, ratio, same, ceiling)


def _on_one_and_two(work: Callable[[], Any]) -> list[Callable[[], Any]]:
    return [ThreadpoolController().wrap(limits=count)(work) for count in (1, 2)]


def _evaluations(width: int, scale: float = 1.0) -> tuple[Work, Work]:
    """Return our evaluation and NCA's, both of the mean cost on the leading principal axes."""
    split = standardised_split("satimage")
    X, labels = np.ascontiguousarray(split.train[:ROWS]), split.train_labels[:ROWS]
    theta = scale * principal_axes(X)[:, :width].T.copy()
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
