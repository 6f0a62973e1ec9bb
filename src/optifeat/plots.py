"""Small pictures of what a fitted estimator learned. Each draws on `ax`, and returns it."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from optifeat.as_new import transform_as_new
from optifeat.errors import InputError, suggest

__all__ = ["plot_components", "plot_embedding", "plot_kernels", "plot_stretches"]


def plot_embedding(model: Any, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Show rows along the first two outputs, by class. Held-out rows give the honest picture.

    `AutoTransform`'s training rows are honest too: they are shown as `fit_transform` gives them.

    Parameters
    ----------
    model : estimator
        A fitted transform.
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    ax : Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LDA
    >>> from optifeat.plots import plot_embedding
    >>> X, y = load_wine(return_X_y=True)
    >>> ax = plot_embedding(LDA().fit(X[::2], y[::2]), X[1::2], y[1::2])
    """
    outputs = np.asarray(transform_as_new(model, X))
    classes = pd.Series(list(map(_as_text, np.asarray(y))), name="Class")
    order = list(map(_as_text, np.unique(y)))
    ax = ax or plt.subplots()[1]
    if outputs.shape[1] == 1:
        sns.histplot(x=outputs[:, 0], hue=classes, hue_order=order, element="step", ax=ax)
    else:
        across, up = outputs[:, :2].T
        sns.scatterplot(
            x=across, y=up, hue=classes, hue_order=order, style=classes, style_order=order, ax=ax
        )
        ax.set_ylabel("Output 2")
    ax.set_xlabel("Output 1")
    return ax


def plot_components(model: Any, X: ArrayLike, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """Show a linear map's weights per standard deviation of X's columns.

    Parameters
    ----------
    model : estimator
        A fitted linear transform.
    X : array of shape (n_samples, n_features)
        The rows.
    most : int, default=30
        Only this many of the heaviest columns are shown.
    ax : Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LDA
    >>> from optifeat.plots import plot_components
    >>> X, y = load_wine(return_X_y=True)
    >>> ax = plot_components(LDA().fit(X, y), X)
    """
    weights = _learned(model, "components_", "a linear transform") * np.asarray(X).std(axis=0)
    heaviest = np.sort(np.argsort(-np.linalg.norm(weights, axis=0))[:most])
    names = _column_names(model)
    table = pd.DataFrame(
        weights[:most, heaviest].T,
        index=[_as_text(names[column]) for column in heaviest],
        columns=range(1, len(weights[:most]) + 1),
    )
    ax = ax or plt.subplots(layout="constrained")[1]
    reach = np.abs(weights).max()
    bar = {"label": "Weight per standard deviation"}
    sns.heatmap(table, cmap="RdBu_r", vmin=-reach, vmax=reach, yticklabels=1, cbar_kws=bar, ax=ax)
    ax.set_xlabel("Output")
    return ax


def plot_stretches(
    model: Any, columns: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Show ISONLFS's stretch along some columns.

    Parameters
    ----------
    model : ISONLFS
        A fitted one.
    columns : list of str, default=None
        Their names. By default, the 6 that it stretches most.
    ax : Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import ISONLFS
    >>> from optifeat.plots import plot_stretches
    >>> X, y = load_wine(return_X_y=True)
    >>> ax = plot_stretches(ISONLFS().fit(X, y))
    """
    stretches = _learned(model, "stretches_", "ISONLFS")
    names = _column_names(model)
    if columns is None:
        largest = [slopes.max(initial=0) for slopes in stretches]
        columns = [names[column] for column in np.argsort(largest)[::-1][:6]]
    ax = ax or plt.subplots()[1]
    lines = []
    for name in columns:
        if name not in names:
            raise InputError(f"There is no column {name!r}. {suggest(str(name), names)}")
        column = names.index(name)
        knots = model.knots_[column]
        edges = (knots - model.mean_[column]) / model.scale_[column]
        lines.append(ax.stairs(stretches[column], edges, baseline=None, linewidth=1.5))
    ax.legend(lines, map(_as_text, columns))
    ax.set(xlabel="Standard deviations from the column's mean", ylabel="Stretch")
    return ax


def plot_kernels(model: Any, *, ax: Axes | None = None) -> Axes:
    """Show the kernels of a model on ConvolutionFeatures side by side, one channel a row.

    Parameters
    ----------
    model : estimator
        A fitted model whose family is `ConvolutionFeatures`.
    ax : Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from optifeat import ConvolutionFeatures, MinimumRiskClassifier
    >>> from optifeat.plots import plot_kernels
    >>> X, y = load_digits(n_class=2, return_X_y=True)
    >>> model = MinimumRiskClassifier(ConvolutionFeatures(2, kernel_size=3), random_state=0)
    >>> ax = plot_kernels(model.fit(X, y))
    """
    family = _learned(model, "family_", "a model on ConvolutionFeatures")
    kernels = _learned_from(family, "kernels", "a model on ConvolutionFeatures")(model.theta_)
    with_gaps = np.pad(kernels, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    picture = np.hstack([np.vstack(channels) for channels in with_gaps])[:-1, :-1]
    ax = ax or plt.subplots()[1]
    reach = np.abs(kernels).max()
    image = ax.imshow(picture, cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.figure.colorbar(image, ax=ax, label="Weight", location="bottom")
    ax.set_axis_off()
    return ax


def _learned(model: Any, attribute: str, kind: str) -> Any:
    check_is_fitted(model)
    return _learned_from(model, attribute, kind)


def _learned_from(part: Any, attribute: str, kind: str) -> Any:
    if not hasattr(part, attribute):
        raise InputError(f"This plot needs {kind}, and {type(part).__name__} has no {attribute}.")
    return getattr(part, attribute)


def _column_names(model: Any) -> list[str]:
    unnamed = [f"x{column}" for column in range(model.n_features_in_)]
    return list(getattr(model, "feature_names_in_", unnamed))


def _as_text(name: object) -> str:
    """Matplotlib reads mathematics between dollars, and hides labels that start with `_`."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
