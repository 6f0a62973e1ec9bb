"""MATLAB files that hold a matrix `X`, with a row for each sample, and its classes `Y`."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from optifeat.data.formats.libsvm import training_indices
from optifeat.data.limits import check_shape
from optifeat.data.raw import RawColumn, RawTable, number_text, numbered_columns, transpose_advice
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.wording import listed

_SAVE = "save('data.mat', 'X', 'Y', '-v7')"


def is_matlab(content: bytes) -> bool:
    return bool(re.match(rb"MATLAB \d\.\d MAT-file", content))


def read_matlab(content: bytes, name: str, spec: DataSpec, features: Sequence[str]) -> RawTable:
    """Read the file. `features` is given for new rows, which need no `Y`."""
    from scipy.io import whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{name} is a MATLAB 7.3 file, which is not read. Save it with {_SAVE}.")
    shapes = {variable: shape for variable, shape, _ in _call(whosmat, content, name)}
    wanted = ["X", "Y"] if not features or (spec.test_path and "Y" in shapes) else ["X"]
    if absent := [variable for variable in wanted if variable not in shapes]:
        raise InputError(
            f"{name} has no variable {listed(absent, 'or')}; it holds "
            f"{listed(list(shapes)) or 'nothing'}. Call the matrix of features X and the classes "
            f"Y, and save them with {_SAVE}."
        )
    # Before loading, since a small file can stand for a huge matrix.
    n_rows, *others = shapes["X"][::-1] if spec.transpose else shapes["X"]
    check_shape(n_rows, math.prod(others), f"X in {name}")
    check_shape(math.prod(shapes.get("Y", ())), 1, f"Y in {name}")
    X, *Y = _call(_load, content, name, variables=wanted)
    if X.dtype.kind not in "biuf" or X.ndim != 2 or not X.size:
        raise InputError(
            f"X in {name} must be a matrix of real numbers, with a row for each sample. Convert "
            "it, as table2array, cell2mat or reshape do."
        )
    X = X.T if spec.transpose else X
    raw = RawTable.of(numbered_columns(X.astype(float, order="F", copy=False)))
    if Y:
        raw.columns["Y"] = RawColumn("Y", _classes(Y[0], X.shape, name, spec))
        raw.default_target = "Y"
    if (trained := training_indices(spec, features)) and len(trained) != X.shape[1]:
        # Columns have no names, so one too many may have shifted the others.
        raise InputError(
            f"X in {name} has {X.shape[1]:,} columns, and the training rows had {len(trained):,}. "
            "Give it the same columns, in the same order."
        )
    return raw


def _load(file: io.BytesIO, variables: list[str]) -> list[np.ndarray]:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    stored = loadmat(file, variable_names=variables)
    for variable in variables:
        if issparse(matrix := stored[variable]):
            matrix.check_format()  # or a damaged index would be followed
            stored[variable] = matrix.toarray()
    return [stored[variable] for variable in variables]


def _call(reader: Callable[..., Any], content: bytes, name: str, **options: Any) -> Any:
    try:
        # SciPy only warns of a variable that it cannot read, and returns a text in its place.
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Unreadable variable")
            return reader(io.BytesIO(content), **options)
    except Exception as error:  # it has no one error for a damaged file
        raise InputError(
            f"{name} is damaged, or holds a MATLAB object such as a table or a categorical "
            f"({error}). Save X and Y alone, as plain arrays, with {_SAVE}."
        ) from None


def _classes(Y: np.ndarray, shape: tuple[int, ...], name: str, spec: DataSpec) -> np.ndarray:
    if Y.size != shape[0] or Y.size != max(Y.shape):
        is_transposed = Y.size == max(Y.shape) == shape[1]
        remedy = transpose_advice(spec.transpose) if is_transposed else "Save Y as one column."
        raise InputError(
            f"Y in {name} must hold one class for each of the {shape[0]} samples in X, but is "
            f"{' x '.join(map(str, Y.shape))}. {remedy}"
        )
    if Y.dtype.kind in "biuf":
        return Y.ravel().astype(float)
    # A cell array holds an array for each row, and a character matrix a padded text.
    labels = [np.asarray(label) for label in Y.ravel()]
    if any(label.size > 1 or label.dtype.kind not in "biufU" for label in labels):
        raise InputError(f"Y in {name} must hold numbers or texts, one for each row of X.")
    return np.array([_text(label) for label in labels], dtype=object)


def _text(label: np.ndarray) -> str | None:
    if label.dtype.kind == "U":
        return "".join(label.ravel()).strip() or None
    return number_text(float(label.item())) if label.size and not np.isnan(label) else None
