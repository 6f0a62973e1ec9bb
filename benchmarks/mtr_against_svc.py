"""Time one MTR fit on Pima against the same fit with scikit-learn's SVC called at every step.

    python benchmarks/mtr_against_svc.py pima-indians-diabetes.data

The file has 8 numeric columns, then the class, and no header. The two fits differ in the margin's
solver alone: the baseline keeps our warm-started radius, our gradient and our tolerance.
"""

import argparse
import statistics
import time
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from optifeat import MTR
from optifeat.numerics import svm
from optifeat.numerics.svm import Dual, solve_svm_dual

TRAINING_ROWS, WIDTH, SEEDS = 500, 4, range(10)


def margin_by_svc(
    gram: np.ndarray, signs: np.ndarray, start: np.ndarray | None, tol: float
) -> Dual:
    machine = SVC(kernel="precomputed", C=1e9, tol=tol).fit(gram, signs)
    weights = np.zeros(len(signs))
    weights[machine.support_] = machine.dual_coef_[0]
    value = 2 * signs @ weights - weights @ gram @ weights
    return Dual(weights, value, machine.intercept_[0], converged=True)


def measure(X: np.ndarray, y: np.ndarray, seed: int) -> tuple[float, float, float]:
    """Return the CPU seconds, the bound and the test error in per cent."""
    start = time.process_time()
    model = MTR(WIDTH, random_state=seed).fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    seconds = time.process_time() - start
    return seconds, model.bound_, 100 - 100 * model.score(X[TRAINING_ROWS:], y[TRAINING_ROWS:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pima", type=Path)
    table = np.loadtxt(parser.parse_args().pima, delimiter=",")
    X, y = table[:, :-1], table[:, -1]
    solvers = {"optifeat": solve_svm_dual, "SVC at every step": margin_by_svc}
    runs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in solvers}
    with threadpool_limits(1):
        measure(X, y, 0)  # compiles
        for seed in SEEDS:
            for name, solver in solvers.items():
                with mock.patch.object(svm, "solve_svm_dual", solver):
                    runs[name].append(measure(X, y, seed))
    print(f"Medians of {len(SEEDS)} seeds, one thread")
    for name, found in runs.items():
        seconds, bound, error = np.median(found, axis=0)
        print(f"{name:18} {seconds:5.2f} s   bound {bound:.4f}   test error {error:.2f} %")
    ratios = [ours[0] / theirs[0] for ours, theirs in zip(*runs.values(), strict=True)]
    print(f"Time ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
