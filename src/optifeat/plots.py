"""Small pictures of what a fitted estimator or pipeline learned.

Each draws on `ax`, and returns it.
"""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from optifeat.as_new import picture, through, transform_steps
from optifeat.errors import InputError, suggest
from optifeat.numerics.checks import as_target
from optifeat.numerics.groups import encode_groups
from optifeat.numerics.targets import as_numbers, is_numeric, slices

__all__ = ["plot_components", "plot_embedding", "plot_kernels", "plot_stretches"]

_PROBES_PER_BATCH = 256
_MOST_CLASSES = 20  # among whole numbers, where the model does not say what they are


def plot_embedding(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    training: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show every row along the first two outputs, where a fit that did not see it puts it.

    New rows are transformed. Training rows would look better parted than they are, so each is
    placed by one of five refits, which saw neither it, nor its copies, nor its group.

    Parameters
    ----------
    model : estimator
        A fitted transform, or a pipeline with one.
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class, or its number.
    groups : array of shape (n_samples,), default=None
        Rows to hold out together. optifeat's estimators remember those that `fit` was given.
    training : bool, default=None
        Whether the model was fitted to these rows. optifeat's estimators know. Another's rows count
        as training rows if a refit to them gives the model, or if the model parts them clearly
        better than the five refits do.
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
    steps, targets = _fitted_steps(model), column_or_1d(as_target(y))
    check_consistent_length(X, targets)
    if shows_numbers := _takes_numbers(steps, targets):
        labels = slices(as_numbers(targets))
    else:
        classes, labels = np.unique(targets, return_inverse=True)
    outputs = picture(steps, X, targets, labels, encode_groups(groups, len(labels)), training)
    ax = ax or plt.subplots()[1]
    if shows_numbers:
        _draw_numbers(outputs, as_numbers(targets), ax)
    else:
        _draw_classes(outputs, list(map(_as_text, classes)), labels, ax)
    ax.set_xlabel("Output 1")
    return ax


def _takes_numbers(steps: list[Any], targets: np.ndarray) -> bool:
    for step in steps:
        if hasattr(step, "classes_") or hasattr(step, "task_"):
            return not hasattr(step, "classes_")
    is_many = targets.dtype.kind in "iu" and len(np.unique(targets)) > _MOST_CLASSES
    return is_many or is_numeric(targets)


def _draw_classes(outputs: np.ndarray, names: list[str], labels: np.ndarray, ax: Axes) -> None:
    classes = pd.Series(np.array(names)[labels], name="Class")
    if outputs.shape[1] == 1:
        sns.histplot(x=outputs[:, 0], hue=classes, hue_order=names, element="step", ax=ax)
        return
    across, up = outputs.T
    sns.scatterplot(
        x=across, y=up, hue=classes, hue_order=names, style=classes, style_order=names, ax=ax
    )
    ax.set_ylabel("Output 2")


def _draw_numbers(outputs: np.ndarray, values: np.ndarray, ax: Axes) -> None:
    if outputs.shape[1] == 1:
        sns.scatterplot(x=outputs[:, 0], y=values, ax=ax)
        ax.set_ylabel("Target")
        return
    least, most = np.quantile(values, [0.02, 0.98])  # A wild value would take the whole scale.
    dots = ax.scatter(outputs[:, 0], outputs[:, 1], c=values, s=16, vmin=least, vmax=most)
    ax.figure.colorbar(dots, ax=ax, label="Target", extend="both")
    ax.set_ylabel("Output 2")


def plot_components(model: Any, X: ArrayLike, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """Show a linear map's weights per standard deviation of X's columns.

    Parameters
    ----------
    model : estimator
        A fitted linear transform. A pipeline is followed back as far as it is linear.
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
    weights, names = _linear_map(_fitted_steps(model), X)
    heaviest = np.sort(np.argsort(-np.linalg.norm(weights, axis=0))[:most])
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


def _linear_map(steps: list[Any], X: Any) -> tuple[np.ndarray, list[str]]:
    """Return the weights of the longest linear end of the steps, and the names of its inputs."""
    through(steps, X)  # refuses a frame of other columns
    for first in range(len(steps)):
        inputs, rest = through(steps[:first], X), steps[first:]
        if len(rest) == 1 and hasattr(rest[0], "components_"):
            if reader := getattr(rest[0], "preprocessor_", None):
                weights = rest[0].components_ * _spreads(reader.transform(inputs))
                return weights, list(reader.get_feature_names_out())
            weights = rest[0].components_ * _spreads(inputs)
        elif (weights := _probed(rest, inputs)) is None:
            continue
        return weights, _column_names(steps, first)
    raise InputError(f"This plot needs a linear transform, and {type(steps[-1]).__name__} is none.")


def _spreads(X: Any) -> np.ndarray:
    if not issparse(X):
        return np.asarray(X, float).std(axis=0)
    rows = csr_array(X, dtype=float, copy=True)
    return np.sqrt(np.maximum((rows * rows).mean(axis=0) - rows.mean(axis=0) ** 2, 0))


def _probed(steps: list[Any], X: Any) -> np.ndarray | None:
    """Return what a step of one standard deviation in each column does, if the map is linear."""

    def outputs(rows: np.ndarray) -> np.ndarray:
        names = getattr(steps[0], "feature_names_in_", None)
        return np.asarray(
            through(steps, rows if names is None else pd.DataFrame(rows, None, names))
        )

    try:
        rows = np.asarray(X, float)
        middle, spreads, some = rows.mean(axis=0), rows.std(axis=0), rows[:_PROBES_PER_BATCH]
        if not np.isfinite(spreads).all():
            return None
        origin, width = outputs(middle[None]), len(middle)
        moves = (
            np.eye(b.stop - b.start, width, b.start) for b in gen_batches(width, _PROBES_PER_BATCH)
        )
        weights = np.vstack([outputs(middle + move * spreads) - origin for move in moves])
        found = outputs(some) - origin
    except (TypeError, ValueError):  # The columns hold text, or are read as categories.
        return None
    errors = (some - middle) / np.where(spreads, spreads, 1) @ weights - found
    return weights.T if np.abs(errors).max() <= 1e-4 * np.abs(found).max() else None


def plot_stretches(
    model: Any, columns: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Show ISONLFS's stretch along some columns.

    Parameters
    ----------
    model : ISONLFS
        A fitted one, or a pipeline with one.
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
    steps = _fitted_steps(model)
    place = _place_of(steps, "stretches_", "ISONLFS")
    model, names = steps[place], _column_names(steps, place)
    stretches = model.stretches_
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
        A fitted model whose family is `ConvolutionFeatures`, or a pipeline with one.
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
    steps = _fitted_steps(model)
    model = steps[_place_of(steps, "family_.kernels", "a model on ConvolutionFeatures")]
    kernels = model.family_.kernels(model.theta_)
    with_gaps = np.pad(kernels, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    tiles = np.hstack([np.vstack(channels) for channels in with_gaps])[:-1, :-1]
    ax = ax or plt.subplots()[1]
    reach = np.abs(kernels).max()
    image = ax.imshow(tiles, cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.figure.colorbar(image, ax=ax, label="Weight", location="bottom")
    ax.set_axis_off()
    return ax


def _fitted_steps(model: Any) -> list[Any]:
    if not (steps := transform_steps(model)):
        raise InputError(f"A plot needs a transform, and {type(model).__name__} has none.")
    check_is_fitted(model)
    return steps


def _place_of(steps: list[Any], attribute: str, kind: str) -> int:
    for place, step in enumerate(steps):
        with suppress(AttributeError):
            attrgetter(attribute)(step)
            return place
    raise InputError(f"This plot needs {kind}, and {type(steps[-1]).__name__} has no {attribute}.")


def _column_names(steps: list[Any], place: int) -> list[str]:
    """Return the names of a step's inputs, as the steps before it hand them on."""
    names = getattr(steps[0], "feature_names_in_", None)
    for step in steps[:place]:
        names = (
            step.get_feature_names_out(names) if hasattr(step, "get_feature_names_out") else None
        )
    if names is None:
        return [f"x{column}" for column in range(steps[place].n_features_in_)]
    return list(names)


def _as_text(name: object) -> str:
    """Matplotlib reads mathematics between dollars, and hides labels that start with `_`."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
