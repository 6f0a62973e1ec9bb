"""`predict` and `transform`: a CSV row of outputs for each row of a new file."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from optifeat.as_new import transform_as_new
from optifeat.data.content import read_file
from optifeat.data.new_rows import features_like, read_matching
from optifeat.data.numerals import is_number
from optifeat.data.raw import RawTable, as_text
from optifeat.errors import InputError, about, suggest
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.study.models import cached_pipeline
from optifeat.study.pipeline import fit_on_table, open_dataset
from optifeat.wording import counted, listed

_FORMULA = re.compile(r"\s*[=+@-].")
_ROWS_A_BATCH = 20_000


class NewFile:
    """Reads and checks the file at once, so that no fit is spent on one that cannot be used."""

    def __init__(
        self, study_file: Path, dataset: str | None, file: Path, keep: list[str], output: Path
    ):
        if output.exists():
            raise InputError(f"{output} exists already. Remove it, or name another --output.")
        self._output = output
        self._study, self._dataset, self._table = open_dataset(study_file, dataset)
        spec = self._study.datasets[self._dataset].data_spec()
        raw = read_matching(read_file(file), file.name, spec, self._table)
        with about(file.name):
            self._kept = {name: _kept_column(raw, name) for name in keep}
            self._rows = features_like(
                raw, spec, self._table, lambda text: say(f"Warning: {file.name}: {text}")
            )

    def transform(self, method: str, dimension: str | None) -> str:
        """Write the outputs, and return the message for the terminal."""
        with _as_messages():
            pipeline = fit_on_table(
                self._study, self._dataset, self._table, method, dimension, None
            )
            outputs = transform_as_new(pipeline, self._rows)
        values = np.asarray(outputs.toarray() if hasattr(outputs, "toarray") else outputs)
        self._write({f"z{number}": z for number, z in enumerate(values.T, start=1)})
        return f"Wrote {len(values)} rows x {values.shape[1]} columns to {self._output}"

    def predict(self, method: str, classifier: str | None, dimension: str | None) -> str:
        """Write the classes and their probabilities, and return the message for the terminal."""
        with _as_messages():
            pipeline = cached_pipeline(
                self._study, self._dataset, self._table, method, dimension, classifier, say
            )
            predicted, probabilities = [], []
            for batch in gen_batches(len(self._rows), _ROWS_A_BATCH):
                inputs = pipeline[:-1].transform(self._rows[batch])
                predicted.append(np.ravel(pipeline[-1].predict(inputs)))
                if hasattr(pipeline, "predict_proba"):
                    probabilities.append(pipeline[-1].predict_proba(inputs))
        columns = {"prediction": np.concatenate(predicted).astype(str).astype(object)}
        if probabilities:
            both = zip(pipeline.classes_, np.vstack(probabilities).T, strict=True)
            columns |= {f"probability_{name}": values for name, values in both}
        else:
            say("The classifier gives no probabilities.")
        self._write(columns)
        return f"Wrote {counted(len(self._rows), 'prediction')} to {self._output}"

    def _write(self, outputs: dict[str, np.ndarray]) -> None:
        if clash := self._kept.keys() & outputs.keys():
            raise InputError(f"--keep: {min(clash)!r} is also the name of an output. Rename it.")
        if unseen := list(self._unseen_categories()):
            say(f"Rows with a category that training never saw: {listed(unseen, most=20)}.")
        table = pd.DataFrame(self._kept | outputs)
        formulas = {
            text: f"'{text}"
            for values in (table.columns, *self._kept.values(), outputs.get("prediction", ()))
            for text in set(values)
            if text and _FORMULA.match(text) and not is_number(text)
        }
        if formulas:
            say(
                f"Texts such as {min(formulas)!r} got a leading ', or a spreadsheet would run them."
            )
            for name in table.columns.intersection([*self._kept, "prediction"]):
                table[name] = [formulas.get(text, text) for text in table[name]]
        text = table.rename(columns=formulas).to_csv(index=False, lineterminator="\n")
        write_text(self._output, text)

    def _unseen_categories(self) -> Iterator[str]:
        for name, known in self._table.features.items():
            values = self._rows[name].dropna()
            if known.dtype.kind != "f" and (count := int((~values.isin(known)).sum())):
                yield f"{count:,} in {name!r}"


def _kept_column(raw: RawTable, name: str) -> np.ndarray:
    # The study's own columns have taken its letter case by now.
    alike = [one for one in raw.columns if one.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise InputError(f"--keep: there is no column {name!r}. {suggest(name, raw.columns)}")
    return as_text(raw.columns[name if name in alike else alike[0]])


@contextmanager
def _as_messages() -> Iterator[None]:
    """Show an estimator's warnings and refusals as our own lines."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", "No value in the column")  # said on reading
        try:
            yield
        except ValueError as error:
            raise InputError(str(error)) from None
    for message in dict.fromkeys(str(one.message) for one in caught):
        say(f"Warning: {message}")
