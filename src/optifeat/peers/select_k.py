"""Columns chosen one by one for a numeric target, by scikit-learn."""

import numpy as np
from sklearn.feature_selection import SelectKBest, f_regression

from optifeat.numerics.targets import as_numbers, check_target_varies, tame_rows


class SelectKCorrelated(SelectKBest):
    """`SelectKBest` by each column's correlation with the target, which a study file can name."""

    holds_rows_out = False

    def __init__(self, k: int | str = 10) -> None:
        super().__init__(_scores, k=k)


def _scores(rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_target_varies(values := as_numbers(y))
    kept = tame_rows(rows, values, SelectKCorrelated.__name__)
    return f_regression(rows[kept], values[kept])
