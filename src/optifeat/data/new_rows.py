"""A file of rows that come after training: to predict, or to test on."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data import limits
from optifeat.data.checks import settle_test_rows
from optifeat.data.columns import Categories
from optifeat.data.content import checksum, read_file
from optifeat.data.context import Context, ReadingSettings
from optifeat.data.formats.detect import read_any
from optifeat.data.formats.header import is_position_name
from optifeat.data.raw import RawTable
from optifeat.data.reader import TableReader, check_present, in_known_case
from optifeat.data.roles import read_left_out, read_names, read_order
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table, rank_of
from optifeat.data.target import read_test_labels
from optifeat.data.totals import without_totals
from optifeat.data.training_range import TrainingRange
from optifeat.data.weights import rows_that_weigh
from optifeat.errors import InputError, about, suggest
from optifeat.wording import counted, listed


def read_new_file(
    content: bytes, file_name: str, spec: DataSpec, table: Table, as_text: Collection[str] = ()
) -> RawTable:
    """Return all of a file's columns and rows, in order. It must have the table's features."""
    names = list(table.features)
    numeric = table.features.columns[table.features.dtypes != "O"]
    raw = read_any(content, file_name, spec, names, set(numeric).difference(as_text))
    with about(file_name):
        if raw.is_headerless and all(map(is_position_name, names)):
            raw = _renumbered(raw, spec, names)
        raw = in_known_case(raw, [*names, *spec.roles.values()], spec.drop)
        check_present(raw, names, " As in training, samples must be in columns." * spec.transpose)
    return raw


def with_test_rows(
    table: Table, training: RawTable, target: str, spec: DataSpec
) -> tuple[Table, RawTable]:
    """Add the rows of `test_path`, and return them too. The table's own do not change."""
    assert spec.test_path is not None
    file, content = spec.test_path.name, read_file(spec.test_path)
    raw, settings = read_new_file(content, file, spec, table), ReadingSettings.of(spec)
    with about(file):
        if target not in raw.columns:
            others = [name for name in raw.columns if name not in table.features]
            hint = (
                suggest(target, others) if others else "For rows with none, use `optifeat predict`."
            )
            raise InputError(f"A test file needs labels, but there is no column {target!r}. {hint}")
        raw = without_totals(Context(raw, settings))
        weighed = Context(rows_that_weigh(raw, spec), settings)
        raw, labels = read_test_labels(target, weighed, table.labels, table.notations[target])
        context = Context(raw, settings)
        groups = _groups(context, spec, table)
        features = TableReader.of(table, settings).transform(raw)
        option = None if spec.allow_shift else "`allow_shift: true`"
        TrainingRange.of(table.features, table.dates).check(features, raw, option)
        caveats = [
            f"Warning: In the test file: {line}" for line in _about_order(context, spec, table)
        ]
        limits.check_shape(len(table.labels) + len(labels), features.shape[1], "With it, the table")
    if others := [name for name in raw.columns if name not in training.columns]:
        raw.notes.add(f"Left out, since the training rows lack them: {listed(others)}.")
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
            *(f"In {file}: {line}" for line in raw.notes.lines()),
            *caveats,
        ],
        actions=[*table.actions, *(f"In {file}: {line}" for line in raw.actions.lines())],
        caveats=table.caveats + caveats,
    )
    others = [n for n in training.columns if n not in {target, *spec.roles.values(), *features}]
    left_out, dates = read_left_out([training, raw], others, settings)
    notations = {name: one for name, one in table.notations.items() if name not in others}
    with about(f"With {file}"):
        return settle_test_rows(replace(joined, notations=notations | dates), left_out, spec), raw


def _renumbered(raw: RawTable, spec: DataSpec, names: list[str]) -> RawTable:
    """Line up a file with no header, whose columns shift if it lacks the labels."""
    used = (*names, *spec.roles.values(), *spec.drop)
    last = max(int(name.removeprefix("column")) for name in used if is_position_name(name))
    whole = [f"column{number}" for number in range(1, last + 1)]
    unlabelled = [name for name in whole if name != spec.target]
    for layout in (whole, unlabelled, names):
        if len(layout) == len(raw.columns):
            return raw.renamed(dict(zip(raw.columns, layout, strict=True)))
    raise InputError(
        f"The file has no header and {len(raw.columns)} columns. Give it the {len(whole)} of the "
        f"study's data, those without the target, or just the {len(names)} features."
    )


def _groups(context: Context, spec: DataSpec, table: Table) -> np.ndarray | None:
    if table.groups is None or (name := spec.roles.get("groups")) is None:
        return None
    if name not in context.raw.columns:
        raise InputError(
            f"There is no column {name!r}, which `groups` names. Add it, so that the test "
            "rows of one group do not count as independent."
        )
    reader = Categories(name in spec.as_written).remembering(table.groups.astype(object))
    groups = read_names("groups", name, context, reader)
    if len(shared := np.intersect1d(groups, table.groups)):
        raise InputError(
            f"It shares {counted(len(shared), 'group')} with the training rows, such as "
            f"{str(shared[0])!r}. Keep each group in one file, or rename those that only share a "
            "name. To test on known cases, set `groups: false` and drop the column."
        )
    return np.append(table.groups, groups)


def _about_order(context: Context, spec: DataSpec, table: Table) -> list[str]:
    if table.order is None or spec.order not in context.raw.columns:
        return []
    try:
        times = rank_of(np.append(table.order, read_order(str(spec.order), context)))
    except InputError as error:  # A few days' dates are often ambiguous, and no score needs them.
        return [f"It could not be checked that the rows come after the training rows. {error}"]
    training, test = np.split(times, [len(table.order)])
    if n_early := int(np.sum(test < training.max())):
        return [
            f"By {spec.order!r}, the last training row is later than {counted(n_early, 'row')}."
        ]
    return []
