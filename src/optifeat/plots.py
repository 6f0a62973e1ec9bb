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

from optifeat.errors import InputError, suggest

__all__ = ["plot_components", "plot_embedding", "plot_kernels", "plot_stretches"]


def plot_embedding(model: Any, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Show rows along the first two outputs, by class. Held-out rows give the honest picture."""
    outputs = np.asarray(model.transform(X))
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
    """Show a linear map's weights per standard deviation of X's columns, the `most` heaviest."""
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
    """Show ISONLFS's stretch along each named column; by default the 6 that it stretches most."""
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
    """Show the kernels of a model on ConvolutionFeatures side by side, one channel a row."""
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
