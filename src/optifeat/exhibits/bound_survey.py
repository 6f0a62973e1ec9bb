"""How well the two SVM bounds foretell the test error of linear maps."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from optifeat.criteria.svm_bounds import RadiusMargin, SpanBound
from optifeat.estimators.learned import LearnedTransform
from optifeat.families.linear import Linear
from optifeat.numerics.decisions import winners
from optifeat.numerics.svm import PairwiseSVM

_STARTS = 3
_STEPS = (1, 3, 10, 30, 500)


def survey(
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    truth: np.ndarray,
    width: int,
    seed: int,
) -> dict[str, list[float]]:
    """Return both bounds and the SVM's test error for maps met while lowering the radius-margin."""
    scale = StandardScaler().fit(train).transform
    train, test = scale(train), scale(test)
    margin, span = (bound(gamma=1 / train.shape[1]) for bound in (RadiusMargin, SpanBound))
    found: dict[str, list[float]] = {"radius-margin": [], "span": [], "error": []}
    for transform in _maps_on_the_way(train, labels, margin, width, seed):
        z = transform.transform(train)
        for name, bound in (("radius-margin", margin), ("span", span)):
            found[name].append(
                float(np.exp(bound.evaluate(z, labels, bound.start(z, labels)).value))
            )
        scores = PairwiseSVM(margin.kernel_, margin.C, z, labels).scores(transform.transform(test))
        found["error"].append(float(np.mean(winners(scores) != truth)))
    return found


def _maps_on_the_way(
    X: np.ndarray, labels: np.ndarray, bound: RadiusMargin, width: int, seed: int
) -> Iterator[LearnedTransform]:
    family = Linear(width, unit_rows=True, init="random")
    for start in np.random.SeedSequence(seed).generate_state(_STARTS).tolist():
        for steps in _STEPS:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                transform = LearnedTransform(family, bound, max_iter=steps, random_state=start)
                transform.fit(X, labels)
            yield transform
