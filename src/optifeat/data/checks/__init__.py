"""Doubts about a table."""

from dataclasses import replace

import pandas as pd

from optifeat.data.checks.diagnostics import diagnose
from optifeat.data.checks.shift import describe_shifts
from optifeat.data.spec import DataSpec
from optifeat.data.table import Caveat, Table

__all__ = ["describe_shifts", "settle"]


def settle(table: Table, left_out: pd.DataFrame, spec: DataSpec) -> Table:
    """`left_out` are the source's columns that are no features and have no role."""
    codes, classes = pd.factorize(table.labels.astype(object))
    has_order = table.order is not None
    found = diagnose(table.features, left_out, codes, classes, table.groups, table.folds, has_order)
    caveats = [str(note) for note in found if isinstance(note, Caveat)]
    return replace(table, notes=[*table.notes, *map(str, found)], caveats=table.caveats + caveats)
