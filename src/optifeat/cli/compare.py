"""`optifeat compare`: the study of one table, and its answer on the terminal."""

import itertools
import os
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optifeat.cli.study_file import QUICK_METHODS, STUDY_FILE, render
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError, suggest
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.study.cell import AUTO, FULL
from optifeat.study.config.presets import CLASSIFIERS, METHODS, RAW
from optifeat.study.splits.protocol import PERIODS
from optifeat.study.store.layout import Layout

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
    groups: str | None = None
    order: str | None = None
    drop: list[str] = field(default_factory=list)
    metric: str = "accuracy"
    splits: int | None = None
    methods: Collection[str] = QUICK_METHODS
    classifiers: Collection[str] = ()  # none: k-NN, and the usual models on the raw columns

    @property
    def columns(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("target", "groups", "order", "drop")}


def write_comparison(question: Question, folder: Path) -> Path:
    """Write the study file. An earlier, different one is kept beside it."""
    _check(question)
    Layout(folder).check_is_ours()
    table = question.columns | {
        "name": question.file.name.partition(".")[0].strip() or "table",
        "path": _path_from(folder, question.file),
        "test_path": question.test_file and _path_from(folder, question.test_file),
        "max_rows": MOST_ROWS,
    }
    text = render(
        output=".",
        table=table,
        protocol=_protocol(question),
        metric=question.metric,
        methods=[name for name in dict.fromkeys(question.methods) if name != RAW],
        classifiers=list(dict.fromkeys(question.classifiers)),
    )
    path = folder / STUDY_FILE
    if path.exists() and path.read_bytes() != text.encode():
        names = (folder / f"study-{number}.yaml" for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        say(f"The earlier study file is now {kept}")
    write_text(path, text)
    return path


def answer_text(study: Path) -> str:
    from optifeat.report.folder import overview

    text, chosen = overview(study.parent)
    lines = [text, "", f"The report is {Layout(study.parent).page}"]
    lines.append(f"The study, to edit and rerun, is {study}")
    if chosen is not None:
        command = ["optifeat", "predict", str(study), "NEW_ROWS.csv"]
        command += ["--method", chosen.method, "--classifier", chosen.classifier]
        command += [] if chosen.dimension in (AUTO, FULL) else ["--dimension", chosen.dimension]
        lines.append(f"Next: {shlex.join(command)} --output predictions.csv")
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
    if question.test_file and question.splits:
        raise InputError("--test gives the one split. Leave out --splits.")


def _protocol(question: Question) -> dict[str, float]:
    if question.test_file:
        return {}
    splits = question.splits or (PERIODS if question.order else None)
    if splits is None:
        n_rows, n_groups = _size(question)
        # Folds test every group, which random splits of a few groups may not.
        if n_groups > 1:
            repeats = 2 if n_rows <= _MOST_ROWS_FOR_SPLITS and n_groups > SPLITS else 1
            return {"k_fold": min(n_groups, 5), "repeats": repeats}
        if n_rows > _MOST_ROWS_FOR_SPLITS:
            return {"k_fold": 5 if n_rows <= _MOST_ROWS_FOR_FIVE_FOLDS else 3}
    return {"splits": splits or SPLITS, "test_fraction": 0.2}


def _size(question: Question) -> tuple[int, int]:
    """Count the rows and groups. What is wrong with the file is for the run to tell."""
    try:
        table = fetch_table(DataSpec(path=question.file, **question.columns), [], lambda _: None)
    except ValueError:
        return 0, 0
    return len(table.labels), 0 if table.groups is None else len(set(table.groups))


def _path_from(folder: Path, file: Path) -> str:
    """Relative where the two lie close, and so are likely to be moved together."""
    relative = os.path.relpath(file.resolve(), folder.resolve())
    is_close = Path(relative).parts.count("..") <= 2 and not relative.startswith("~")
    return relative if is_close else str(file.resolve())
