"""Rows that a file gives a weight, which count as frequencies.

Copies are the one form of weight that every estimator and every score honours. They share a group,
so that no split parts them and no test takes them for more evidence.
"""

from dataclasses import replace

import numpy as np

from optifeat.data.limits import check_shape
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.wording import counted

# Copies stand for weights if each is this close, and the table grows no more than this.
_TOLERANCE, _MOST_COPIES_A_ROW, _ALWAYS_FEW_ROWS = 0.1, 20, 20_000
_UNDO = "`weights: false` counts every row once."


def rows_that_weigh(raw: RawTable, spec: DataSpec) -> RawTable:
    """Leave out the rows of weight 0. A published set counts every row once, as its results do."""
    if raw.weights is None or not spec.weights or spec.is_published:
        return replace(raw, weights=None)
    if (is_weightless := raw.weights == 0).any():
        raw.actions.add(f"Left out {counted(int(is_weightless.sum()), 'row')} of weight 0. {_UNDO}")
    return raw.only(~is_weightless)


def copies_of(raw: RawTable) -> np.ndarray:
    """Return the fewest copies of each row that are in proportion to the weights."""
    if raw.weights is None:
        return np.ones(len(raw), int)
    ratios, most = raw.weights / raw.weights.min(), _MOST_COPIES_A_ROW * len(raw)
    for tolerance in (1e-3, _TOLERANCE):
        for factor in range(1, 1 + round(1 / _TOLERANCE)):
            copies = np.rint(ratios * factor)
            is_close = np.allclose(copies, ratios * factor, rtol=tolerance, atol=0)
            if is_close and copies.sum() <= max(most, _ALWAYS_FEW_ROWS):
                return copies.astype(int)
    raise InputError(
        f"The rows' weights run from {raw.weights.min():g} to {raw.weights.max():g}, and are too "
        f"uneven to be counted by repeating rows. Remove the lightest rows, or round the weights. "
        f"{_UNDO}"
    )


def repeated(table: Table, copies: np.ndarray, spec: DataSpec) -> Table:
    if (copies == 1).all():
        return table
    rows = np.repeat(np.arange(len(copies)), copies)
    check_shape(len(rows), table.features.shape[1], "Repeated by their weights, the rows", _UNDO)
    if table.groups is None and spec.groups is not False:
        table = replace(table, groups=np.arange(len(copies)).astype(str))
    action = (
        f"Repeated the {len(copies):,} rows by their weights, which makes {len(rows):,}"
        f"{'' if table.groups is None else ', and kept the copies of each together'}. {_UNDO}"
    )
    return replace(table.take(rows), actions=[*table.actions, action])
