"""Adding the rows of `test_path` to a table, read as its own were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data import limits
from optifeat.data.assemble import labelled_rows, other_columns
from optifeat.data.checks import settle_test_rows
from optifeat.data.columns import complete_column, distinct
from optifeat.data.content import checksum, read_file
from optifeat.data.new_columns import spellings_among
from optifeat.data.new_rows import features_like, read_matching
from optifeat.data.order import read_order
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table, rank_of
from optifeat.errors import InputError, about, suggest
from optifeat.wording import counted, listed


def with_external_rows(table: Table, source: RawTable, spec: DataSpec) -> Table:
    """`table` was assembled from `source`. Nothing of it changes with the rows that are added."""
    assert spec.test_path is not None
    file, content = spec.test_path.name, read_file(spec.test_path)
    target = str(spec.target or source.default_target)
    raw = read_matching(content, file, spec, table)
    notes: list[str] = []
    warnings: list[str] = []
    with about(file):
        raw, labels = _labels(raw, target, spec, table, notes)
        features = features_like(raw, spec, table, warnings.append)
        groups = _groups(raw, spec, table, notes)
        warnings += _about_order(raw, spec, table)
        limits.check_shape(len(table.labels) + len(labels), features.shape[1], "With it, the table")
    if others := [name for name in raw.columns if name not in source.columns]:
        notes.append(f"Warning: Left out, since the training rows lack them: {listed(others)}.")
    caveats = [f"Warning: In the test file: {warning}" for warning in warnings]
    # Only the training rows are ever put in order.
    order = None if table.order is None else np.append(table.order, table.order[[0] * len(labels)])
    joined = replace(
        table,
        features=pd.concat([table.features, features], ignore_index=True),
        labels=np.append(table.labels, labels),
        groups=groups,
        order=order,
        given_splits=None,
        n_external=len(labels),
        origin=table.origin | {"test_source": file, "test_sha256": checksum(content)},
        notes=[
            *table.notes,
            f"Read {counted(len(labels), 'row')} to test on from {file}.",
            *(f"{note.removesuffix('.')} (in {file})." for note in notes),
            *caveats,
        ],
        caveats=table.caveats + caveats,
    )
    used: set[str | None] = {target, *spec.roles.values(), *table.features}
    labelled = labelled_rows(source, target, spec, [])[0]
    own, more = other_columns(labelled, spec, used), other_columns(raw, spec, used)
    left_out = pd.concat([own, more.reindex(range(len(labels)), columns=own.columns)])
    return settle_test_rows(joined, left_out, spec)


def _labels(
    raw: RawTable, target: str, spec: DataSpec, table: Table, notes: list[str]
) -> tuple[RawTable, np.ndarray]:
    if target not in raw.columns:
        others = [name for name in raw.columns if name not in table.features]
        raise InputError(
            f"A test file needs the classes, but there is no column {target!r}. "
            + (suggest(target, others) if others else "For rows with none, use `optifeat predict`.")
        )
    raw, codes, names = labelled_rows(raw, target, spec, notes)
    if not len(codes):
        raise InputError(f"No row has a class in {target!r}. For such, use `optifeat predict`.")
    known = pd.Series(table.labels).value_counts().index.tolist()
    spelt = spellings_among(names.tolist(), known, spec)
    if unknown := [repr(name) for name in names if spelt[name] not in known]:
        raise InputError(
            f"The test rows have classes that no training row has: {listed(unknown)}. Training has "
            f"{listed(list(map(repr, known)))}. Spell them alike, or remove those rows."
        )
    if changed := [f"{name!r} as {spelt[name]!r}" for name in names if spelt[name] != name]:
        notes.append(f"Took the class {listed(changed)}.")
    return raw, np.array([spelt[name] for name in names], dtype=str)[codes]


def _groups(raw: RawTable, spec: DataSpec, table: Table, notes: list[str]) -> np.ndarray | None:
    if table.groups is None:
        return None
    if spec.groups not in raw.columns:
        raise InputError(
            f"There is no column {spec.groups!r}, which `groups` names. Add it, so that the test "
            "rows of one group do not count as independent."
        )
    values = complete_column(raw, spec, "groups", notes)
    spelt = spellings_among(distinct(values), np.unique(table.groups).tolist(), spec)
    groups = np.array([spelt[value] or value for value in values], dtype=str)
    if len(shared := np.intersect1d(groups, table.groups)):
        raise InputError(
            f"It shares {counted(len(shared), 'group')} with the training rows, such as "
            f"{str(shared[0])!r}. Keep each group in one file, or rename those that only share a "
            "name. To test on known cases, remove `groups`."
        )
    return np.append(table.groups, groups)


def _about_order(raw: RawTable, spec: DataSpec, table: Table) -> list[str]:
    if table.order is None or spec.order not in raw.columns:
        return []
    try:
        times = rank_of(np.append(table.order, np.asarray(read_order(raw, spec, []))))
    except InputError as error:  # A few days' dates are often ambiguous, and no score needs them.
        return [f"It could not be checked that the rows come after the training rows. {error}"]
    training, test = np.split(times, [len(table.order)])
    if n_early := int(np.sum(test < training.max())):
        return [
            f"By {spec.order!r}, the last training row is later than {counted(n_early, 'row')}."
        ]
    return []
