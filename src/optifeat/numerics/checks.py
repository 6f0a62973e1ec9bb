"""Checks of what users give: tables, targets and arguments.

The peers use it in environments of their own, so it imports no more than scikit-learn does.
"""

from collections import Counter
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.errors import InputError, suggest

_GAPS = {"None", "nan", "<NA>", "NaT"}  # how Python, NumPy and pandas print a missing value


def training_table(estimator: Any, X: Any, y: Any, **checks: Any) -> tuple[Any, np.ndarray]:
    """Return the checked rows and targets, and have the estimator remember the columns."""
    remember_columns(estimator, X)
    return validate_data(estimator, _canonical(X), as_target(y), ensure_min_samples=2, **checks)


def remember_columns(estimator: Any, X: Any) -> None:
    """scikit-learn knows columns only by names that are text, but a frame's may be numbers."""
    names = list(getattr(X, "columns", ()))
    estimator._numbered_columns = [] if all(isinstance(one, str) for one in names) else names


def new_table(estimator: Any, X: Any, **checks: Any) -> Any:
    """Return the checked rows. A frame must have the training columns, in their order."""
    check_is_fitted(estimator)
    check_order(X, getattr(estimator, "_numbered_columns", []))
    return validate_data(estimator, _canonical(X), reset=False, **checks)


def check_order(frame: Any, known: Collection[Any]) -> None:
    names = list(getattr(frame, "columns", ()))
    if names != list(known) and set(names) == set(known):
        raise InputError("The frame has the columns that are expected, but in another order.")


def _canonical(X: Any) -> Any:
    """SciPy would sort and sum a sparse table's entries in place, and only for some operations."""
    if not issparse(X):
        return X
    rows = csr_array(X)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def as_target(y: Any) -> Any:
    """Return y as an array of its values' own type, with none missing."""
    if y is None or issparse(y):
        return y  # for scikit-learn to refuse
    # As objects, since NumPy would turn a list's NaN into the text "nan".
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.dtype != object:
        _refuse_gaps(int(np.sum(values != values)), values.size)
        return values
    try:
        counts = Counter(values.ravel())
    except TypeError:
        raise InputError("y must hold one value a row, such as a number or text.") from None
    others = [one for one in counts if not isinstance(one, str)]
    _refuse_gaps(sum(counts[one] for one in others if str(one) in _GAPS), values.size)
    if 0 < len(others) < len(counts):
        raise InputError(f"y mixes text with other values, such as {others[0]!r}.")
    return np.array(values.tolist()) if others else np.asarray(y)


def _refuse_gaps(n_missing: int, n_rows: int) -> None:
    if n_missing:
        raise InputError(
            f"y is missing (NaN, None or NA) in {n_missing} of the {n_rows} rows. "
            "Leave those rows out."
        )


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
    y = as_target(y)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds 1 class, {classes.tolist()[0]!r}; at least 2 are needed.")
    return classes, labels


def check_count(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    return int(value)


def check_number(name: str, value: object, most: float = np.inf, *, zero: bool = True) -> float:
    """Return a finite number from 0 to `most`; `zero` says whether 0 itself is allowed."""
    number = float(value) if isinstance(value, Real) else np.nan
    if not (np.isfinite(number) and 0 <= number <= most and (zero or number > 0)):
        lower = "of 0 or more" if zero else "above 0"
        upper = f" and at most {most:g}" if most < np.inf else ""
        raise InputError(f"{name} must be a number {lower}{upper}, not {value!r}.")
    return number


def check_shrinkage(name: str, value: object) -> float | None:
    """Return a share from 0 to 1, or None for "auto"."""
    return None if value == "auto" else check_number(f"{name}, unless 'auto',", value, 1)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggest(str(value), choices)}")


def check_width(n_components: object, widest: int, reason: str) -> int:
    """Return the number of outputs: `widest` unless fewer are asked for."""
    if n_components is None:
        return widest
    width = check_count("n_components", n_components)
    if width > widest:
        raise InputError(f"n_components={width} is above the limit of {widest}: {reason}.")
    return width


def as_loss_matrix(loss_matrix: ArrayLike | None, n_classes: int) -> np.ndarray:
    """Return the matrix as an array. Without one, every error costs 1."""
    if loss_matrix is None:
        return 1 - np.eye(n_classes)
    wanted = f"loss_matrix must hold {n_classes} x {n_classes} finite numbers, a row for each class"
    try:
        loss = np.asarray(loss_matrix, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}; it is {loss_matrix!r}.") from error
    if loss.shape != (n_classes, n_classes):
        raise InputError(f"{wanted}; its shape is {loss.shape}.")
    if not np.isfinite(loss).all():
        raise InputError(f"{wanted}; it holds NaN or infinity.")
    return loss


def check_loss_matrix(loss_matrix: ArrayLike | None, n_classes: int) -> np.ndarray:
    """The same, for learning features, which needs a decision that depends on the row."""
    loss = as_loss_matrix(loss_matrix, n_classes)
    if loss_matrix is not None and (loss == loss.min(axis=0)).all(axis=1).any():
        raise InputError(
            "One row of loss_matrix is the cheapest whatever the truth, so no feature can help."
        )
    return loss


def check_angle(angle: ArrayLike, width: int) -> np.ndarray:
    """Return a focus angle matrix, rescaled to a determinant of size 1."""
    matrix = np.asarray(angle, dtype=float)
    if matrix.shape != (width, width) or not np.isfinite(matrix).all():
        raise InputError(
            f"angle must hold {width} x {width} finite numbers; its shape is {matrix.shape}."
        )
    if np.linalg.matrix_rank(matrix) < width:
        raise InputError("angle must be invertible, but its columns are dependent.")
    return matrix / np.exp(np.linalg.slogdet(matrix)[1] / width)
