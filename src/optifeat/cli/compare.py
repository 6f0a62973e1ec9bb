"""`optifeat compare`: the study of one table, and its answer on the terminal."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from optifeat.cli.study_file import QUICK_METHODS, STUDY_FILE, render
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError, about, suggest
from optifeat.files import write_text
from optifeat.runner.folder import writing_in
from optifeat.runner.messages import say
from optifeat.study.config.presets import CLASSIFIERS, METHODS, RAW
from optifeat.study.metrics import checked_name
from optifeat.study.metrics.classes import Accuracy, Loss
from optifeat.study.splits.protocol import PERIODS
from optifeat.study.store.layout import Layout
from optifeat.study.targets import target_of

if TYPE_CHECKING:
    from optifeat.data.table import Table

MOST_ROWS = 6000
SPLITS = 10
# On more rows, five folds test each of them once, which tells as much in half the time.
_MOST_ROWS_FOR_SPLITS = 2000
# Three folds of a longer table train on as many rows as five folds of this one.
_MOST_ROWS_FOR_FIVE_FOLDS = 5000


@dataclass(frozen=True)
class Question:
    """What `compare` was asked."""

    file: Path
    target: str
    test_file: Path | None = None
    groups: str | Literal[False] | None = None
    order: str | None = None
    drop: list[str] = field(default_factory=list)
    use: list[str] = field(default_factory=list)
    metric: str | None = None
    costs: dict[str, float] = field(default_factory=dict)  # of missing a row, by its class
    splits: int | None = None
    methods: Collection[str] = QUICK_METHODS
    classifiers: Collection[str] = ()  # none: k-NN, and the usual models on the raw columns

    @property
    def columns(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("target", "groups", "order", "drop", "use")}


def write_comparison(question: Question, folder: Path) -> Path:
    """Write the study file. An earlier, different one is kept beside it."""
    _check(question)
    Layout(folder).check_is_ours()
    read = _read(question)
    losses = _loss_matrix(question.costs, read)
    metric = question.metric or (Loss.name if losses else Accuracy.name)
    if read is not None and not (question.metric or losses):
        target = target_of(read.labels, None)
        if (metric := target.telling_metric) != target.default_metric:
            say(
                f"One class has most of the rows, so the metric is {metric}. --metric sets another."
            )
    table = question.columns | {
        "loss_matrix": losses,
        "name": question.file.name.partition(".")[0].strip() or "table",
        "path": _path_from(folder, question.file),
        "test_path": question.test_file and _path_from(folder, question.test_file),
        "max_rows": MOST_ROWS,
    }
    text = render(
        output=".",
        table=table,
        protocol=_protocol(question, read),
        metric=metric,
        methods=[name for name in dict.fromkeys(question.methods) if name != RAW],
        classifiers=list(dict.fromkeys(question.classifiers)),
    )
    path = folder / STUDY_FILE
    with writing_in(folder):
        if path.exists() and path.read_bytes() != text.encode():
            names = (folder / f"study-{number}.yaml" for number in itertools.count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            say(f"The earlier study file is now {kept}")
        write_text(path, text)
    return path


def answer_text(study: Path) -> str:
    from optifeat.report.answer import Answer

    answer = Answer(study.parent)
    lines = [answer.text(), "", f"The report is {Layout(study.parent).page}"]
    lines.append(f"The study, to edit and rerun, is {study}")
    if command := answer.command(str(study)):
        lines.append(f"Next: {command}")
    return "\n".join(lines)


def _check(question: Question) -> None:
    for file in filter(None, (question.file, question.test_file)):
        if not file.is_file():
            raise InputError(f"There is no file {file}.")
    for kind, names, shipped in (
        ("method", question.methods, METHODS),
        ("classifier", question.classifiers, CLASSIFIERS),
    ):
        for name in names:
            if name not in shipped:
                raise InputError(
                    f"--{kind}s: there is no {kind} {name!r}. {suggest(name, shipped)}"
                )
    with about("--metric"):
        checked_name(question.metric or Accuracy.name)
    if question.test_file and question.splits:
        raise InputError("--test gives the one split. Leave out --splits.")


def _protocol(question: Question, table: Table | None) -> dict[str, float]:
    if question.test_file:
        return {}
    splits = question.splits or (PERIODS if question.order else None)
    if splits is None and table is not None:
        n_rows, n_groups = len(table.labels), 0 if table.groups is None else len(set(table.groups))
        # Folds test every group, which random splits of a few groups may not.
        if n_groups > 1:
            repeats = 2 if n_rows <= _MOST_ROWS_FOR_SPLITS and n_groups > SPLITS else 1
            return {"k_fold": min(n_groups, 5), "repeats": repeats}
        if n_rows > _MOST_ROWS_FOR_SPLITS:
            return {"k_fold": 5 if n_rows <= _MOST_ROWS_FOR_FIVE_FOLDS else 3}
    return {"splits": splits or SPLITS, "test_fraction": 0.2}


def _read(question: Question) -> Table | None:
    """What is wrong with the file is for the run to tell, once there is a study file to edit."""
    try:
        return fetch_table(DataSpec(path=question.file, **question.columns), [], lambda _: None)
    except ValueError:
        if question.costs:  # which could not be written down without the classes
            raise
        return None


def _loss_matrix(costs: dict[str, float], table: Table | None) -> dict[str, dict[str, float]]:
    if not costs or table is None:
        return {}
    classes = sorted(set(table.labels.tolist()))
    for name, cost in costs.items():
        if name not in classes:
            raise InputError(f"--costs: there is no class {name!r}. {suggest(name, classes)}")
        if not 0 <= cost < math.inf:
            raise InputError(f"--costs: the cost of {name!r} must be a number from 0, not {cost}.")
    return {
        decided: missed
        for decided in classes
        if (missed := {true: cost for true, cost in costs.items() if true != decided})
    }


def _path_from(folder: Path, file: Path) -> str:
    """Relative where the two lie close, and so are likely to be moved together."""
    relative = os.path.relpath(file.resolve(), folder.resolve())
    is_close = Path(relative).parts.count("..") <= 2 and not relative.startswith("~")
    return relative if is_close else str(file.resolve())
