"""`optifeat.compare`: the command for a frame in memory, and what it returns."""

import hashlib
import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from optifeat.data.content import read_file
from optifeat.data.formats.typed import as_parquet
from optifeat.errors import InputError
from optifeat.files import atomic_path
from optifeat.one_table.question import Question
from optifeat.one_table.race import run_comparison
from optifeat.report.answer import Answer
from optifeat.runner.folder import writing_in
from optifeat.runner.launch import launch, plain_settings
from optifeat.study.config.template import STUDY_FILE, write_study
from optifeat.study.pipeline import fit_pipeline
from optifeat.study.store.layout import Layout

Names = str | Sequence[str]
_KEPT = ("data/*/*", "work/data/*.parquet", "results/**/*.parquet")


def compare(
    frame: Any,
    target: str,
    *,
    test: Any = None,
    metric: str | None = None,
    costs: Mapping[Any, float] | None = None,
    splits: int | None = None,
    methods: Names = (),
    classifiers: Names = (),
    regressors: Names = (),
    no_groups: bool = False,
    budget: float | None = None,
    cores: int | None = None,
    output: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> "Verdict":
    """Say which transform and model to use on one table, as `optifeat compare` does.

    Parameters
    ----------
    frame : pandas or polars DataFrame, or path
        The table, with text, gaps and dates as they are.
    target : str
        The column to predict: classes or a number.
    test : DataFrame or path, default=None
        Rows to test on, in place of splits.
    metric : str, default=None
        The score to choose, decide and rank by. By default rmse for a number, and for classes
        accuracy, or balanced accuracy if one has 90 % of the rows.
    costs : mapping, default=None
        What it costs to miss a row of a class, such as `{"yes": 10}`. Any other costs 1.
    splits : int, default=None
        Random 80/20 splits or, with `order`, periods. By default the table's length decides.
    methods : list of str, default=()
        Shipped methods, in place of the quick ones. raw is always included.
    classifiers : list of str, default=()
        Shipped models to follow every method. By default k-NN does, and a linear model, a forest
        and boosting run on the raw columns.
    regressors : list of str, default=()
        The same, for a numeric target.
    no_groups : bool, default=False
        Whether to split at random, even rows that belong together.
    budget : float, default=None
        About how many seconds it may take. Slow pipelines get fewer rows, or are left out.
    cores : int, default=None
        By default, all of them.
    output : path, default=None
        A folder to `save` in. By default nothing is left on disk.
    **reading : any
        Any key of a study's data set, such as `groups`, `order`, `drop`, `use` or `task`.

    Returns
    -------
    Verdict

    Raises
    ------
    ValueError
        If the table or an option cannot be used. The message names the cause.
    """
    if not isinstance(costs, Mapping | None):
        raise InputError('`costs`: give one for each class that needs it, such as {"yes": 10}.')
    if output is not None:
        _make_ready(Path(output))
    with tempfile.TemporaryDirectory(prefix="optifeat-") as scratch:
        folder = Path(scratch)
        question = Question(
            _as_file(frame, "table", folder),
            plain_settings({"target": target} | reading),
            test_file=None if test is None else _as_file(test, "test", folder),
            costs={str(name): cost for name, cost in plain_settings(costs or {}).items()},
            methods=_listed(methods),
            classifiers=[*_listed(classifiers), *_listed(regressors)],
            metric=metric,
            no_groups=no_groups,
            **plain_settings({"splits": splits, "budget": budget, "cores": cores}),
        )
        run_comparison(question, folder, with_report=False)
        verdict = Verdict(folder)
    if output is not None:
        verdict.save(output)
    return verdict


class Verdict:
    """The answer of `compare`. A notebook shows it, and `print` gives it as text.

    Attributes
    ----------
    ranking : DataFrame
        One row for each pipeline, best first, with its score and that score's interval.
    model : Pipeline
        The recommended pipeline, fitted on all rows when it is first asked for. If no pipeline is
        clearly better than guessing there is none, and asking raises a ValueError.
    """

    def __init__(self, folder: Path):
        answer = Answer(folder)
        self.ranking: pd.DataFrame = answer.ranking
        self._text, self._html = answer.text(), answer.html()
        self._recommended = answer.recommended() if answer.beats_guess() else None
        self._study = (folder / STUDY_FILE).read_text(encoding="utf-8")
        kept = (path for pattern in _KEPT for path in folder.glob(pattern))
        self._files = {path.relative_to(folder): path.read_bytes() for path in kept}

    @cached_property
    def model(self) -> Pipeline:
        if (best := self._recommended) is None:
            raise InputError(
                "No pipeline is clearly better than guessing, so none is recommended. To have one "
                "all the same, name it: .fit(method, classifier)."
            )
        return self.fit(best.method, best.classifier, best.dimension)

    def fit(
        self, method: str, classifier: str | None = None, dimension: int | str | None = None
    ) -> Pipeline:
        """Fit any pipeline of the ranking on all rows. With no classifier, it only transforms."""
        with tempfile.TemporaryDirectory(prefix="optifeat-") as folder:
            study = self._unpack(Path(folder))
            return fit_pipeline(study, method, classifier=classifier, dimension=dimension)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the table, the study and its report to a folder, and return the report's path.

        No score is computed again.
        """
        _make_ready(Path(folder))
        launch(self._unpack(Path(folder)), [], with_summary=False)
        return Layout(Path(folder)).page

    def _unpack(self, folder: Path) -> Path:
        _write(self._files, folder)
        return write_study(folder, self._study)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def _make_ready(folder: Path) -> None:
    Layout(folder).check_is_ours()
    with writing_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def _listed(names: Names) -> list[str]:
    return [one.strip() for one in names.split(",")] if isinstance(names, str) else list(names)


def _as_file(table: Any, stem: str, folder: Path) -> Path:
    """Keep a copy, which later edits do not reach. Named by content, it replaces no other file."""
    if isinstance(table, str | os.PathLike):
        name, content = Path(table).name, read_file(Path(table))
    else:
        name, content = f"{stem}.parquet", as_parquet(table)
    path = Path("data", hashlib.sha256(content).hexdigest()[:8], name)
    _write({path: content}, folder)
    return folder / path


def _write(files: Mapping[Path, bytes], folder: Path) -> None:
    with writing_in(folder):
        for name, content in files.items():
            with atomic_path(folder / name) as scratch:
                scratch.write_bytes(content)
