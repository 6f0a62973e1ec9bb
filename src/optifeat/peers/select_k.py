"""Columns chosen one by one for a numeric target, by scikit-learn."""

from sklearn.feature_selection import SelectKBest, f_regression


class SelectKCorrelated(SelectKBest):
    """`SelectKBest` by each column's correlation with the target, which a study file can name."""

    holds_rows_out = False

    def __init__(self, k: int | str = 10) -> None:
        super().__init__(f_regression, k=k)
