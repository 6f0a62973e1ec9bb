"""`predict` and `transform`: a CSV row of outputs for each row of a new file."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from optifeat.as_new import transform_as_new
from optifeat.data.content import read_file
from optifeat.data.context import ReadingSettings
from optifeat.data.new_rows import read_new_file
from optifeat.data.numerals import is_number
from optifeat.data.raw import RawTable
from optifeat.data.reader import TableReader
from optifeat.data.table import Table
from optifeat.data.training_range import TrainingRange
from optifeat.errors import InputError, about, suggest
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.study.cell import CellKey
from optifeat.study.config.model import Study
from optifeat.study.models import cached_pipeline
from optifeat.study.pipeline import fit_on_table, open_dataset
from optifeat.study.pipeline_steps import IntervalRegressor
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import has_whole_scores, recorded_settings
from optifeat.upgrade.folders import upgrade_folder
from optifeat.wording import counted

_FORMULA = re.compile(r"\s*[=+@-].")
_ROWS_A_BATCH = 20_000
_MARK = "unlike_training"


class NewFile:
    """Reads and checks the file at once, so that no fit is spent on one that cannot be used."""

    def __init__(
        self,
        study_file: Path,
        dataset: str | None,
        file: Path,
        keep: list[str],
        output: Path,
        allow_shift: bool = False,
    ):
        if output.exists():
            raise InputError(f"{output} exists already. Remove it, or name another --output.")
        self._output = output
        self._study, self._dataset, self._table = open_dataset(study_file, dataset)
        spec = self._study.datasets[self._dataset].data_spec()
        raw = read_new_file(read_file(file), file.name, spec, self._table, as_text=keep)
        with about(file.name):
            self._kept = {name: _kept_column(raw, name) for name in keep}
            self._rows = TableReader.of(self._table, ReadingSettings.of(spec)).transform(raw)
            training = TrainingRange.of(self._table.features, self._table.dates)
            self._marks = training.check(self._rows, raw, None if allow_shift else "--allow-shift")
        if len(marked := np.flatnonzero(self._marks != "")):
            raw.actions.add(
                f"The training rows have nothing like {counted(len(marked), 'row')} of "
                f"{len(raw):,}, first {raw.place(marked[0])}. See the column {_MARK}."
            )
        for line in raw.actions.lines():
            say(f"Warning: {file.name}: {line}")

    def transform(self, method: str, dimension: str | None) -> str:
        """Write the outputs, and return the message for the terminal."""
        with _as_messages():
            pipeline = fit_on_table(
                self._study, self._dataset, self._table, method, dimension, None
            )
            outputs = pipeline[0].encode(self._rows)
            if len(pipeline) > 1:
                outputs = transform_as_new(pipeline[1:], outputs)
        values = np.asarray(outputs.toarray() if hasattr(outputs, "toarray") else outputs)
        self._write({f"z{number}": z for number, z in enumerate(values.T, start=1)})
        return f"Wrote {len(values)} rows x {values.shape[1]} columns to {self._output}"

    def predict(self, method: str | None, classifier: str | None, dimension: str | None) -> str:
        """Write the predictions and how sure they are, and return the message for the terminal."""
        if method is None:
            if classifier or dimension:
                raise InputError("--classifier and --dimension go with --method.")
            method, classifier, dimension = recommended(self._study, self._dataset, self._table)[
                1:4
            ]
        with _as_messages():
            pipeline = cached_pipeline(
                self._study, self._dataset, self._table, method, dimension, classifier, say
            )
            batches = []
            for batch in gen_batches(len(self._rows), _ROWS_A_BATCH):
                inputs = pipeline[0].encode(self._rows[batch])
                inputs = pipeline[1:-1].transform(inputs) if len(pipeline) > 2 else inputs
                batches.append(self._answers(pipeline[-1], inputs))
        columns = {name: np.concatenate([one[name] for one in batches]) for name in batches[0]}
        if len(columns) == 1:
            say("The classifier gives no probabilities.")
        if (threshold := getattr(pipeline[-1], "threshold_", None)) is not None:
            second = list(columns)[-1]
            say(
                f"It predicts {second.partition('_')[2]!r} where {second} is above {threshold:.3g}."
            )
        self._write(columns)
        return f"Wrote {counted(len(self._rows), 'prediction')} to {self._output}"

    def _answers(self, last: Any, inputs: np.ndarray) -> dict[str, np.ndarray]:
        if isinstance(last, IntervalRegressor):
            numbers = last.predict(inputs, return_interval=True)
            return dict(zip(("prediction", "lower", "upper"), numbers, strict=True))
        # A file gets the labels as the study's file spelt them.
        classes = pd.unique(self._table.labels)
        spelt = dict(zip(self._table.typed(classes).tolist(), classes.tolist(), strict=True))
        labels = [spelt[label] for label in np.ravel(last.predict(inputs)).tolist()]
        columns = {"prediction": np.array(labels, object)}
        if hasattr(last, "predict_proba"):
            both = zip(last.classes_, last.predict_proba(inputs).T, strict=True)
            columns |= {f"probability_{spelt[name]}": values for name, values in both}
        return columns

    def _write(self, outputs: dict[str, np.ndarray]) -> None:
        if (self._marks != "").any():
            outputs[_MARK] = self._marks
        if clash := self._kept.keys() & outputs.keys():
            raise InputError(f"--keep: {min(clash)!r} is also the name of an output. Rename it.")
        table = pd.DataFrame(self._kept | outputs)
        texts = {name: own for name, own in (self._kept | outputs).items() if own.dtype == object}
        formulas = {
            text: f"'{text}"
            for values in (table.columns, *texts.values())
            for text in set(values)
            if text and _FORMULA.match(text) and not is_number(text)
        }
        if formulas:
            say(
                f"Texts such as {min(formulas)!r} got a leading ', or a spreadsheet would run them."
            )
            for name, values in texts.items():
                table[name] = [formulas.get(text, text) for text in values]
        text = table.rename(columns=formulas).to_csv(index=False, lineterminator="\n")
        write_text(self._output, text)


def recommended(study: Study, dataset: str, table: Table) -> CellKey:
    """Return the pipeline that the finished study recommends, if it still describes this table."""
    from optifeat.report.answer import Answer

    layout = Layout(study.output)
    upgrade_folder(layout.root)
    if not has_whole_scores(layout):
        raise InputError("The study has no verdict yet. Run it first, or name a --method.")
    answer = Answer(layout.root)
    record = answer.results.record
    is_current = dataset in record.datasets and record.settings == recorded_settings(study)
    # The digest covers a test file's rows too, which `table` is without.
    if not is_current or not (
        study.datasets[dataset].test_path or record.datasets[dataset].digest == table.digest
    ):
        raise InputError(
            "The study file or its table has changed since the verdict. Run the study again, or "
            "name a --method."
        )
    if (series := answer.recommended(dataset)) is None or not answer.beats_guess(dataset):
        raise InputError(
            "The study recommends no pipeline, since none is clearly better than guessing. To "
            "predict all the same, name a --method."
        )
    return series


def _kept_column(raw: RawTable, name: str) -> np.ndarray:
    # The study's own columns have taken its letter case by now.
    alike = [one for one in raw.columns if one.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise InputError(f"--keep: there is no column {name!r}. {suggest(name, raw.columns)}")
    return raw.columns[name if name in alike else alike[0]].as_text()


@contextmanager
def _as_messages() -> Iterator[None]:
    """Show an estimator's warnings and refusals as our own lines."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except ValueError as error:
            raise InputError(str(error)) from None
    for message in dict.fromkeys(str(one.message) for one in caught):
        say(f"Warning: {message}")
