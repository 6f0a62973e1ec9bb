"""The part of a bundle that holds the author's results: splits, predictions, scores and report."""

import gzip
import itertools
import json
import re
import shutil
from collections.abc import Collection, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.files import sha256_of, slug, write_text
from optifeat.replications import paper_preface
from optifeat.report.folder import build_report
from optifeat.report.formats.text import inert
from optifeat.sharing.redaction import Redactor
from optifeat.sharing.rerun import estimator_entries
from optifeat.sharing.runs import FinishedRun, splits_of
from optifeat.study.cell import (
    NOT_APPLICABLE,
    OPTIONAL_AXES,
    TIMEOUT,
    CellKey,
    CellResult,
    variant_name,
    variant_params,
)
from optifeat.study.estimate import BEST_COLUMN, GUESS, Estimate
from optifeat.study.splits.split_file import TEST, TRAIN, DataSummary
from optifeat.study.store.details import Dots, Importance, read_entries, write_entries
from optifeat.study.store.estimates import read_estimates, write_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record
from optifeat.study.store.scores import read_numbers, read_pictures, read_scores, write_scores

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_NUMBER = re.compile(r"(?<![^\W\d_])\d+(?:[.,]\d+)*(?:e[-+]?\d+)?")
_FRACTION = re.compile(r"\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)")
_LACKS_SCORES = (
    "This copy lacks the scores of single splits that would give away the labels of rows, so a "
    "report that is rebuilt from it can differ from the author's in its tests."
)


def write_splits(folder: Path, record: Record, runs: list[FinishedRun]) -> None:
    """Write a table of rows by splits for each data set."""
    words = np.full(TEST + 1, "", dtype=object)
    words[[TRAIN, TEST]] = "train", "test"
    folder.mkdir(exist_ok=True)
    for name, data in record.datasets.items():
        roles = splits_of(runs, name).roles
        numbers = [*range(data.splits), *range(-1, -data.half_splits - 1, -1)]
        table = pd.DataFrame(words[roles[numbers].T], columns=[f"split_{n}" for n in numbers])
        table.to_csv(folder / f"{slug(name)}.csv", index_label="row", lineterminator="\n")


def write_predictions(
    folder: Path,
    record: Record,
    runs: list[FinishedRun],
    datasets: Collection[str],
    redactor: Redactor,
) -> None:
    """Write a table of held-out predictions for each data set and method."""
    for dataset, method in itertools.product(datasets, record.methods):
        cells: dict[CellKey, CellResult] = {}
        for run in reversed(runs):  # As in a merge, the first run counts.
            own = run.cells(dataset, method).items()
            cells |= {key: one for key, one in own if key.split >= 0 and one.has_predictions}
        axes = [
            a for a, value in OPTIONAL_AXES.items() if {getattr(k, a) for k in cells} != {value}
        ]
        names = np.array([inert(name) for name in record.datasets[dataset].classes])
        path = folder / slug(dataset) / f"{slug(method)}.csv.gz"
        if cells:
            path.parent.mkdir(parents=True, exist_ok=True)
            with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as file:
                for number, key in enumerate(sorted(cells)):
                    shown = key._replace(variant=_redacted_variant(key.variant, redactor))
                    table = _predictions(shown, cells[key], axes, names)
                    table.to_csv(file, header=not number, index=False, float_format="%.6g")


def _predictions(key: CellKey, cell: CellResult, axes: list[str], names: NDArray) -> pd.DataFrame:
    truth, predicted, scores = cell.predictions
    columns: dict[str, Any] = {
        name: inert(str(getattr(key, name))) for name in ("classifier", "dimension", *axes, "split")
    }
    columns["row"] = cell.rows
    for title, values in (("true", truth), ("predicted", predicted)):
        columns[title] = names[values] if len(names) else values
    return pd.DataFrame(
        columns | {f"score of {name}": scores[:, k] for k, name in enumerate(names)}
    )


def write_results(
    source: Layout,
    target: Layout,
    record: Record,
    settings: dict[str, Any],
    withheld: Collection[str],
    redactor: Redactor,
) -> None:
    """Build the report afresh, from files that show no row of the `withheld` data sets."""
    write_scores(_redacted_table(read_scores(source.scores), withheld, redactor), target.scores)
    estimates = list(_redacted_estimates(source, record, withheld, redactor))
    write_estimates(target.estimates, estimates)
    if source.disagreements.exists():
        table = pd.read_csv(source.disagreements, dtype=str, keep_default_na=False)
        _redacted_table(table, withheld, redactor).to_csv(target.disagreements, index=False)
    for rows, path in (
        (read_pictures(source), target.pictures),
        (read_numbers(source), target.numbers),
    ):
        if len(rows := rows[~rows["dataset"].isin(withheld)]):
            rows.to_parquet(path, index=False)
    if source.details.exists():
        shutil.copyfile(source.details, target.details)
    _copy_entries(source.importance, target.importance, Importance, withheld, redactor)
    _copy_entries(source.dots, target.dots, Dots, withheld, redactor)
    if source.exhibits.exists() and not withheld:
        shutil.copyfile(source.exhibits, target.exhibits)

    record = _redacted_record(record, settings, withheld, redactor)
    record.scores_sha256 = sha256_of(target.scores)
    write_text(target.record, record.model_dump_json(indent=1) + "\n")
    build_report(target.root, preface=paper_preface)
    if withheld:
        # The tests needed them. With the splits, they tell the labels of single rows.
        for one in estimates:
            if one.key.dataset in withheld and (one.is_pooled or one.key.method == GUESS):
                one.scores, one.halves = np.where(np.isnan(one.scores), np.nan, one.mean), None
        write_estimates(target.estimates, estimates)
        record.warnings.append(_LACKS_SCORES)
        write_text(target.record, record.model_dump_json(indent=1) + "\n")


def _copy_entries(
    source: Path, target: Path, kind: Any, withheld: Collection[str], redactor: Redactor
) -> None:
    if shown := [one for one in read_entries(source, kind) if one.series.dataset not in withheld]:
        for entry in shown:
            entry.reason = redactor.prose(entry.reason)
        write_entries(target, kind, shown)


def _redacted_estimates(
    source: Layout, record: Record, withheld: Collection[str], redactor: Redactor
) -> Iterator[Estimate]:
    for metric in record.metrics:
        for key, one in read_estimates(source, metric, record).items():
            one.key = key._replace(variant=_redacted_variant(key.variant, redactor))
            is_named = key.method == BEST_COLUMN or one.subject in one.data.classes
            if key.dataset in withheld and is_named:
                one.subject = "(withheld)"
            yield one


def _redacted_variant(text: str, redactor: Redactor) -> str:
    return text and variant_name(*redactor.setting(variant_params(text)).popitem())


def _redacted_table(
    table: pd.DataFrame, withheld: Collection[str], redactor: Redactor
) -> pd.DataFrame:
    def tuned(text: str) -> str:
        return text and json.dumps(redactor.setting(json.loads(text)))

    def variant(text: str) -> str:
        return _redacted_variant(text, redactor)

    ways = {"tuned": tuned, "variant": variant, "reason": redactor.prose, "warning": redactor.prose}
    for name in table.columns.intersection(list(ways)):
        table[name] = table[name].map({text: ways[name](text) for text in table[name].unique()})
    if "reason" in table:
        # An estimator sees numbers alone, so it can quote a cell in no other way. What is whole
        # in a refusal of a dimension is a width, and a timeout's reason is ours.
        private = table["dataset"].isin(withheld)
        refused, timed_out = (table["status"] == status for status in (NOT_APPLICABLE, TIMEOUT))
        for name, rows, pattern in (
            ("warning", private, _NUMBER),
            ("reason", private & refused, _FRACTION),
            ("reason", private & ~refused & ~timed_out, _NUMBER),
        ):
            table.loc[rows, name] = [pattern.sub("#", text) for text in table.loc[rows, name]]
    return table


def _redacted_record(
    original: Record, settings: dict[str, Any], withheld: Collection[str], redactor: Redactor
) -> Record:
    record = original.model_copy(deep=True)
    record.settings = {key: deepcopy(value) for key, value in settings.items() if key != "output"}
    # A record, unlike a study file, spells out the grids that shipped names bring.
    grids = {place: one.get("tune") for place, _, one in estimator_entries(original.settings)}
    for place, _, entry in estimator_entries(record.settings):
        if grids.get(place):
            entry["tune"] = redactor.setting(grids[place])
    record.report = record.report.model_copy(update={"note": redactor.prose(record.report.note)})
    record.warnings = list(map(redactor.prose, record.warnings))
    for name, data in record.datasets.items():
        if name in withheld:
            _withhold_values(record, name, data)
        if path := record.entry(name).get("path"):
            # Notes name the file as it was, or by its address.
            source, file = data.origin["source"], Path(path).name
            data.notes = [note.replace(source, file) for note in data.notes]
            data.origin |= {"source": file, "url": ""}
        if path := record.entry(name).get("test_path"):
            data.origin["test_source"] = Path(path).name
        data.notes = list(map(redactor.prose, data.notes))
        data.caveats = list(map(redactor.prose, data.caveats))
        data.actions = list(map(redactor.prose, data.actions))
    return record


def _withhold_values(record: Record, name: str, data: DataSummary) -> None:
    """Notes quote cells. Those that bear on the verdict stay, without quotes or numbers."""
    for notes in (data.caveats, data.actions):
        notes[:] = [_NUMBER.sub("#", _QUOTED.sub("'...'", note)) for note in notes]
    data.notes = list(data.caveats)
    if record.entry(name).get("loss_matrix"):  # The study file has to name the classes.
        return
    numbered = {label: f"class {number}" for number, label in enumerate(data.classes)}
    data.classes = list(numbered.values())
    if pooling := record.pooling.get(name):
        pooling.untested_classes = [numbered[label] for label in pooling.untested_classes]
