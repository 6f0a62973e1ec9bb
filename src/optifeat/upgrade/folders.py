"""Output folders of formats 1 and 2, upgraded in place and with no fit.

Format 2 kept what the tests need in five files beside scores.csv. Format 1 had only two of them,
told some facts in its notes' words alone, and averaged over the classes that a split happened to
hold. Their stored cells need no change.
"""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optifeat.errors import InputError
from optifeat.files import sha256_of, slug, write_text
from optifeat.study.cell import OK, OPTIONAL_AXES, PROBLEMS, SKIPPED, CellKey, CellResult
from optifeat.study.estimate import GUESS, Estimate, yardstick_key
from optifeat.study.metrics import METRICS
from optifeat.study.store.estimates import write_estimates
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import Record
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import read_scores, write_scores
from optifeat.study.store.scoring import ScoreTables
from optifeat.wording import listed

_METRICS = ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "loss")
_CLASS_AVERAGES = _METRICS[1:4]
_SIDE_FILES = ("hits", "halves", "pooled", "guesses", "row_errors")
_SKIP_REASON = "The study file skips it on this data set."
_SERIES = ["dataset", "method", "classifier", "dimension"]

Json = dict[str, Any]
BySplit = dict[int, CellResult]


def upgrade_folder(root: Path) -> None:
    """Leave alone a folder of today's format, and a damaged one, which its readers will name."""
    layout = Layout(root)
    for part in layout.parts.glob("*/"):
        upgrade_folder(part)
    plan_file = layout.latest_plan()
    with suppress(KeyError, TypeError, AttributeError):
        if plan_file and (plan := _older(plan_file)):
            _check_writable(root)
            write_text(plan_file, json.dumps(_plan(plan)))
        if stored := _older(layout.record):
            _check_writable(root)
            _upgrade_scores(layout, stored)
        if stored and not _older(layout.record):
            _put_away_side_files(layout)


def _put_away_side_files(layout: Layout) -> None:
    """Keep them, but not where they would pass for those of a later run."""
    for path in filter(Path.exists, (layout.root / f"{name}.csv" for name in _SIDE_FILES)):
        (layout.root / "format-2").mkdir(exist_ok=True)
        path.replace(layout.root / "format-2" / path.name)


def _older(path: Path) -> Json | None:
    try:
        # A plan can be large, and starts with its record.
        with path.open("rb") as file:
            if re.search(rb'"format_version": ?%d\b' % FORMAT_VERSION, file.read(100)):
                return None
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return stored if stored.get("record", stored)["format_version"] in (1, 2) else None


def _check_writable(root: Path) -> None:
    if not os.access(root, os.W_OK):
        raise InputError(
            f"An earlier optifeat made {root}, and it cannot be written to, which opening it now "
            "needs. Copy it elsewhere, and name the copy."
        )


def _plan(plan: Json) -> Json:
    for job in plan["jobs"].values():
        task = job["experiment"] = job.pop("task")
        if "recipe" in task:
            task["spec"] = task.pop("recipe")
            job["axes"] = {
                "dataset": [task["dataset"]],
                "method": [task["method"]],
                "classifier": list(job["classifiers"]),
                "dimension": job.pop("dimensions"),
                "split": job.pop("splits"),
            }
    return plan | {"record": _record(plan["record"])}


def _record(record: Json) -> Json:
    record = record | {"format_version": FORMAT_VERSION}
    if record.pop("cells_format", 1) > 1:
        return record
    for data in record["datasets"].values():
        if not data.get("class_sizes"):
            _read_notes(data)
    grouped, folded = (_datasets_with(record, key) for key in ("groups", "folds"))
    faults = ["its times leave out the classifier"]
    if grouped:
        faults.append(f"on {listed(grouped)}, k and other choices within a fit ignored the groups")
    if folded and record["report"]["test"] == "conservative_z":
        faults.append(f"on {listed(folded)}, the Z test's halves divide the given folds")
    warning = f"An earlier optifeat made these fits, so run the study again: {listed(faults)}."
    return record | {"warnings": [*record.get("warnings", []), warning]}


def _datasets_with(record: Json, key: str) -> list[str]:
    return [name for name, one in record["settings"].get("datasets", {}).items() if one.get(key)]


def _read_notes(data: Json) -> None:
    note, classes = "".join(data["notes"][:1]), data["classes"]
    total = re.match(r"Read ([\d,]+) row", note)
    # The note gives the largest classes of the whole table, which max_rows may have thinned.
    found = [re.search(rf"[:,] {re.escape(name)} \(([\d,]+)\)", note) for name in classes]
    whole, *sizes = (int(one[1].replace(",", "")) if one else 0 for one in [total, *found])
    whole = whole or data["rows"]
    other = (whole - sum(sizes)) / max(sizes.count(0), 1)
    data["class_sizes"] = [max(round((size or other) * data["rows"] / whole), 1) for size in sizes]
    data["caveats"] = [note for note in data["notes"] if note.startswith("Warning")]
    if repeats := re.match(r"(\d+) x stratified", data["splitting"]):
        data["repeats"] = int(repeats[1])


def _upgrade_scores(layout: Layout, stored: Json) -> None:
    try:
        record = Record.model_validate(_record(stored))
        cells = read_scores(layout.scores)
    except ValueError:
        return
    is_whole = sha256_of(layout.scores) == record.scores_sha256
    if stored["format_version"] == 1:
        if is_whole and (tables := _scored_afresh(layout, record, cells)):
            return tables.write(layout)
        divided = [name for key in ("groups", "folds") for name in _datasets_with(stored, key)]
        if uneven := [
            name
            for name, data in record.datasets.items()
            if name in divided or data.splits == 1 or min(data.class_sizes) * data.test_fraction < 1
        ]:
            record.warnings.append(
                f"On {listed(uneven)}, means over the classes are wrong wherever a split lacks "
                "one, and this folder lacks the stored cells that would put them right."
            )
    is_skipped = cells["reason"] == _SKIP_REASON
    cells.loc[is_skipped, "status"] = SKIPPED
    sides = {name: _side_file(layout, name) for name in _SIDE_FILES}
    write_estimates(layout.estimates, _estimates(record, cells, sides))
    if is_skipped.any():
        write_scores(cells, layout.scores)
    record.signs = {name: METRICS[name].sign for name in _METRICS}
    record.scores_sha256 = sha256_of(layout.scores) if is_whole else ""
    write_text(layout.record, record.model_dump_json(indent=1) + "\n")


def _side_file(layout: Layout, name: str) -> pd.DataFrame:
    path = layout.root / f"{name}.csv"
    if not path.exists():
        return pd.DataFrame(columns=[*_SERIES, "split"])
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        for column in table.columns.intersection([*_METRICS, "df", "class_df"]):
            table[column] = table[column].replace("", "nan").astype(float)
        for column in table.columns.intersection(["split", "halving", "half", "noise_columns"]):
            table[column] = table[column].astype(int)
    except ValueError:
        raise InputError(f"{path} is damaged. Delete it and run the study again.") from None
    return table.replace(r"^'(?='*\s*[=+@-])", "", regex=True)


def _by_series(table: pd.DataFrame) -> dict[CellKey, pd.DataFrame]:
    names = [*_SERIES, *(axis for axis in OPTIONAL_AXES if axis in table)]
    groups = table.groupby(names, sort=False)
    return {CellKey(**dict(zip(names, values, strict=True))): rows for values, rows in groups}


def _estimates(
    record: Record, cells: pd.DataFrame, sides: dict[str, pd.DataFrame]
) -> Iterator[Estimate]:
    pooled, halves, hits = (_by_series(sides[name]) for name in ("pooled", "halves", "hits"))
    for dataset, own in cells.groupby("dataset", sort=False):
        data, series = record.datasets[dataset], _by_series(own)
        guesses = sides["guesses"][sides["guesses"]["dataset"] == dataset]
        errors = sides["row_errors"][sides["row_errors"]["dataset"] == dataset]
        facts = {
            key: {
                "status": next((one for one in PROBLEMS if one in set(rows["status"])), OK),
                "width": rows["width"].median(),
                "fit_seconds": rows["fit_seconds"].median(),
            }
            for key, rows in series.items()
        }
        for metric in map(METRICS.__getitem__, _METRICS):
            found: dict[tuple[str, ...], Estimate] = {}  # the ranked ones, as row_errors named them
            right = {}
            for key, rows in series.items():
                is_pooled = metric.name in _CLASS_AVERAGES and key in pooled
                scores = _by_split(pooled[key] if is_pooled else rows, metric.name, data.splits)
                one = Estimate(key, metric, data, scores, is_pooled=is_pooled, **facts[key])
                one.halves = _halves(halves[key], metric.name) if key in halves else None
                if key.is_main and not one.is_incomplete:
                    found[key[1:4]] = one
                    right[one] = hits[key]["hits"].iloc[0] if key in hits else ""
                else:
                    yield one
            number, guess = _guess(record, dataset, metric.name, guesses)
            found[number, "", ""] = guess
            if number and len(guesses):
                right[guess] = guesses["hits"][guesses["guess"] == number].iloc[0]
            if metric.name == "accuracy" and not data.groups and any(right.values()):
                _spreads_from_hits({one: text for one, text in right.items() if text})
            elif len(errors):
                _spreads_from_errors(found, errors, metric.name)
            yield from found.values()


def _by_split(rows: pd.DataFrame, metric: str, n_splits: int) -> np.ndarray:
    scores = np.full(n_splits, np.nan)
    scores[rows["split"].to_numpy(int)] = rows[metric]
    return scores


def _halves(rows: pd.DataFrame, metric: str) -> np.ndarray:
    means = rows.groupby(["halving", "half"])[metric].agg(lambda own: own.mean(skipna=False))
    return means.unstack().reindex(range(rows["halving"].max() + 1), columns=[0, 1]).to_numpy()


def _guess(record: Record, dataset: str, name: str, rows: pd.DataFrame) -> tuple[str, Estimate]:
    """Return the best guess and its class's number, or no number for a guess at random."""
    data, metric, target = record.datasets[dataset], METRICS[name], record.target(dataset)
    if len(rows):
        scores = {int(k): _by_split(own, name, data.splits) for k, own in rows.groupby("guess")}
    else:  # On the whole table, then.
        truth = np.repeat(np.arange(len(data.classes)), data.class_sizes)
        scores = {
            data.classes.index(label): np.full(data.splits, metric.score(by_split[0]))
            for label, by_split in target.guesses({0: truth}, metric).items()
        }
    key, is_pooled = yardstick_key(dataset, GUESS), dataset in record.pooling
    options = {
        str(k): Estimate(key, metric, data, scores[k], subject=data.classes[k])
        for k in sorted(scores, key=lambda k: -data.class_sizes[k])
    }
    for one in options.values():
        one.is_pooled = is_pooled and name in _CLASS_AVERAGES
    if chance := metric.chance(len(data.classes)):
        options[""] = Estimate(key, metric, data, np.full(data.splits, chance), is_pooled=True)
    return max(options.items(), key=lambda both: round(metric.sign * both[1].mean, 12))


def _spreads_from_hits(texts: dict[Estimate, str]) -> None:
    earlier: list[np.ndarray] = []
    for one, text in texts.items():
        hits = np.array(list(text)) == "1"
        pulls = (hits - hits.mean()) / len(hits)
        one.spreads = np.array([np.linalg.norm(pulls - other) for other in (*earlier, 0)])
        one.row_df, one.least_error = len(hits) - 1.0, 1 / len(hits)
        earlier.append(pulls)


def _spreads_from_errors(
    estimates: dict[tuple[str, ...], Estimate], rows: pd.DataFrame, metric: str
) -> None:
    """The stored errors were widened for their degrees of freedom, and held above one row's."""
    df = rows["class_df" if metric in _CLASS_AVERAGES else "df"].iloc[0]
    names = [f"{side}{name}" for side in ("", "other_") for name in _SERIES[1:]]
    widening = math.sqrt(1 + 1 / df) if df > 1e-6 else math.nan
    spreads = {
        frozenset([tuple(pair[:3]), tuple(pair[3:])]): error / widening
        for *pair, error in rows[[*names, metric]].itertuples(index=False)
    }
    nothing, earlier = ("", "", ""), list[tuple[str, ...]]()
    for name, one in estimates.items():
        if name == nothing or frozenset([name, nothing]) in spreads:
            own = [spreads.get(frozenset([name, other]), 0.0) for other in (*earlier, nothing)]
            one.spreads, one.row_df = np.array(own), df
            one.least_error = min(rows[metric].min(), 1 / one.data.rows)
            earlier.append(name)


def _scored_afresh(layout: Layout, record: Record, cells: pd.DataFrame) -> ScoreTables | None:
    """Return nothing unless the cells behind every score of format 1 can be told for certain."""
    tables = ScoreTables(record)
    for (dataset, method), own in cells.groupby(["dataset", "method"], sort=False):
        stored = list(_stored(layout, record, dataset, method))
        for series, rows in _by_series(own).items():
            alike = [found for key, found in stored if key.dimension == series.dimension]
            if (behind := _cells_behind(record, rows, alike)) is None:
                return None
            tables.add_series(series, behind)
    return tables


def _stored(
    layout: Layout, record: Record, dataset: str, method: str
) -> Iterator[tuple[CellKey, BySplit]]:
    """Yield the sound cells of each fingerprint, classifier and dimension that was ever run."""
    data = record.datasets[dataset]
    for folder in sorted(layout.cells(f"{slug(dataset)}/{slug(method)}").glob("*/")):
        found: dict[CellKey, BySplit] = defaultdict(dict)
        for file in result_files(folder, ""):
            if file.provenance["data_sha256"] == data.digest:
                for key, result in file.results().items():
                    if result.status == OK and -data.half_splits <= key.split < data.splits:
                        found[key.series][key.split] = result
        yield from found.items()


def _cells_behind(record: Record, rows: pd.DataFrame, stored: list[BySplit]) -> BySplit | None:
    """Find them by their scores and times, since the plan that names them may have been deleted."""
    sound, others = [], {}
    for row in rows.itertuples():
        if row.status == OK:
            sound.append(row)
        else:
            others[row.split] = CellResult(row.status, row.reason, row.warning, peak_mb=row.peak_mb)
    if not sound:
        return others
    matches = [
        own for own in stored if all(_is_behind(record, row, own.get(row.split)) for row in sound)
    ]
    if not matches or not all(_predict_alike(matches[0], own, sound) for own in matches[1:]):
        return None
    halves = {split: cell for split, cell in max(matches, key=len).items() if split < 0}
    return others | halves | {row.split: matches[0][row.split] for row in sound}


def _is_behind(record: Record, row: Any, cell: CellResult | None) -> bool:
    if cell is None or cell.tuned != row.tuned:
        return False
    predictions = record.target(row.dataset).predictions(*cell.predictions)
    accuracy, area = (METRICS[name].alone(predictions) for name in ("accuracy", "roc_auc"))
    area = row.roc_auc if np.isnan(area) else area
    ours = np.array([accuracy, area, cell.k, cell.fit_seconds, cell.peak_mb], float)
    theirs = [row.accuracy, row.roc_auc, row.k, row.fit_seconds, row.peak_mb]
    rounding = np.array([1e-9, 1e-9, 0, 1e-5, 1])  # of scores.csv
    return np.allclose(ours, theirs, rtol=0, atol=rounding, equal_nan=True)


def _predict_alike(first: BySplit, second: BySplit, rows: list[Any]) -> bool:
    pairs = (
        (getattr(first[row.split], name), getattr(second[row.split], name))
        for row in rows
        for name in ("rows", "predicted", "class_scores")
    )
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)
