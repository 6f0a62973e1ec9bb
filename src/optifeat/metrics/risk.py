"""The risk of a given transform, after Agarwal and Roth's section 2.2."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from optifeat.criteria.linear_risk import LinearRisk
from optifeat.estimators.optimiser import Objective
from optifeat.families.linear import Linear
from optifeat.metrics.inputs import labelled, standardised
from optifeat.numerics.columns import principal_axes


def transformation_risk(Z: ArrayLike, y: ArrayLike, loss: str = "logistic") -> float:
    """Return the least mean loss of any linear classifier on the features Z (eq. 4).

    `loss` is "logistic", in nats, or "squared", as in `criteria.LinearRisk`. This is a training
    risk: more features never raise it. `algorithm_risk` estimates the risk on new rows.
    """
    rows, labels = labelled(Z, y)
    centred = standardised(rows)
    z = centred @ principal_axes(centred)
    # Whitening leaves the least risk as it is, and brings it within a few steps.
    objective = Objective(Linear(), LinearRisk(loss, penalty=0), z, labels)
    return objective.settle(np.diag(1 / z.std(axis=0)), max_iter=2000, tol=1e-12).value


def algorithm_risk(
    X: ArrayLike, y: ArrayLike, classifier: Any, transform: Any = None, *, cv: Any = 5
) -> float:
    """Estimate the error rate of `classifier` after `transform` by cross-validation (eq. 7).

    Both are fitted afresh on each fold's training rows. With no transform, X holds the features.
    `cv` is a number of stratified, unshuffled folds, or any scikit-learn splitter.
    """
    model = classifier if transform is None else make_pipeline(transform, classifier)
    accuracies = cross_val_score(model, X, y, cv=cv, scoring="accuracy", error_score="raise")
    return float(1 - accuracies.mean())
