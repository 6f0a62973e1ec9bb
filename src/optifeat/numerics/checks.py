"""Checks of the labels and arguments that several methods share."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

from optifeat.errors import InputError, suggest


def encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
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
