"""A split's rows in two dimensions, each where a fit that did not see it puts it."""

import warnings
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from optifeat.as_new import laid_over
from optifeat.study.evaluation.fold import Outputs
from optifeat.study.evaluation.selection import Configuration, InnerSearch


def in_two_columns(outputs: Outputs) -> tuple[NDArray, NDArray]:
    """Return the training rows and the test rows. A wider output gives its principal axes."""
    if (width := outputs.train.shape[1]) <= 2:
        padding = [(0, 0), (0, 2 - width)]
        return np.pad(outputs.train, padding), np.pad(outputs.test, padding)
    with np.errstate(invalid="ignore"):  # Constant outputs have no variance to share out.
        axes = PCA(2, random_state=0).fit(outputs.train[:: 1 + len(outputs.train) // 20_000])
    return axes.transform(outputs.train), axes.transform(outputs.test)


def held_out_places(
    search: InnerSearch, chosen: Configuration, outputs: Outputs, own: NDArray
) -> NDArray:
    """Place the training rows by the inner folds, in the frame of their `own` places.

    A row that no fold holds out, as in the first period, is NaN.
    """
    if outputs.is_cross_fitted:
        return own
    placed, width = np.full(own.shape, np.nan), min(outputs.train.shape[1], 2)
    strata = search.target.strata(search.labels)
    # A picture is never worth a cell's score.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        for kept, test, fold in search.folds:
            rows = np.append(kept, test)
            places = np.vstack(
                in_two_columns(fold.nearest_transform(chosen.dimension, chosen.method))
            )
            is_kept = np.arange(len(rows)) < len(kept)
            found = laid_over(places, own[rows, :width], strata[rows], is_kept)
            placed[test] = np.pad(found, [(0, 0), (0, 2 - width)])
    return placed
