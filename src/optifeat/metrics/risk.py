"""The risk of a given transform, after Agarwal and Roth's section 2.2."""

from functools import partial
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.model_selection import StratifiedGroupKFold, check_cv, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from optifeat.criteria.linear_risk import LinearRisk
from optifeat.errors import InputError
from optifeat.estimators.optimiser import Objective
from optifeat.families.linear import Linear
from optifeat.metrics.information import labelled, standardised
from optifeat.numerics.checks import as_target
from optifeat.numerics.columns import principal_axes
from optifeat.numerics.groups import encode_groups


def transformation_risk(Z: ArrayLike, y: ArrayLike, loss: str = "logistic") -> float:
    """Return the least mean loss of any linear classifier on the features Z.

    This is a training risk: more features never raise it. `algorithm_risk` estimates the risk on
    new rows.

    Parameters
    ----------
    Z : array of shape (n_samples, n_features)
        The transformed rows.
    y : array of shape (n_samples,)
        Each row's class.
    loss : "logistic" or "squared", default="logistic"
        The loss of the linear classifier.

    Returns
    -------
    float
        The mean loss. The logistic loss is in nats.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, eq. 4.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat.metrics import transformation_risk
    >>> X, y = load_wine(return_X_y=True)
    >>> transformation_risk(X[:, :2], y) < transformation_risk(X[:, :1], y)
    True
    """
    rows, labels, *_ = labelled(Z, y)
    centred = standardised(rows)
    z = centred @ principal_axes(centred)
    # Whitening leaves the least risk as it is, and brings it within a few steps.
    objective = Objective(Linear(), LinearRisk(loss, penalty=0), z, labels)
    return float(objective.settle(np.diag(1 / z.std(axis=0)), max_iter=2000, tol=1e-12).value)


def algorithm_risk(
    X: ArrayLike,
    y: ArrayLike,
    classifier: Any,
    transform: Any = None,
    *,
    cv: Any = 5,
    groups: ArrayLike | None = None,
) -> float:
    """Estimate the error rate of `classifier` after `transform` by cross-validation.

    Both are fitted afresh on each fold's training rows.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    classifier : estimator
        Any scikit-learn classifier.
    transform : estimator, default=None
        Any transformer. With none, X holds the features.
    cv : int or splitter, default=5
        A number of stratified, unshuffled folds, or any scikit-learn splitter.
    groups : array of shape (n_samples,), default=None
        A number of folds then keeps each group whole. A splitter must do so too. They reach each
        estimator or pipeline step whose `fit` takes them.

    Returns
    -------
    float
        The share of held-out rows that are classified wrongly.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, eq. 7.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from optifeat import LDA
    >>> from optifeat.metrics import algorithm_risk
    >>> X, y = load_wine(return_X_y=True)
    >>> algorithm_risk(X, y, KNeighborsClassifier(), LDA()) < 0.05
    True
    """
    y = as_target(y)
    model = classifier if transform is None else make_pipeline(transform, classifier)
    score = partial(cross_val_score, model, X, y, scoring="accuracy", error_score="raise")
    if groups is None:
        return float(1 - score(cv=cv).mean())
    codes = cast(np.ndarray, encode_groups(groups, np.shape(y)[0]))
    splitter = StratifiedGroupKFold(cv) if isinstance(cv, Integral) else check_cv(cv)
    folds = list(splitter.split(X, y, codes))
    if any(np.isin(codes[test], codes[train]).any() for train, test in folds):
        raise InputError(
            "cv puts rows of one group on both sides of a split. Give a number of folds, or a "
            "splitter such as GroupKFold."
        )
    params = dict.fromkeys(_group_parameters(model), codes)
    with config_context(enable_metadata_routing=False):  # It would refuse steps addressed by name.
        return float(1 - score(cv=folds, params=params).mean())


def _group_parameters(model: Any) -> list[str]:
    """Return the names under which `model.fit` takes groups."""
    if isinstance(model, Pipeline):
        return [
            f"{name}__{inner}" for name, step in model.steps for inner in _group_parameters(step)
        ]
    return ["groups"] if has_fit_parameter(model, "groups") else []
