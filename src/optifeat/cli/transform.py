"""Writing the transformed rows of a new file."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from optifeat.data.new_rows import read_new_rows
from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.study.pipeline import fit_on_table, open_dataset


def transform_file(
    study_file: Path,
    file: Path,
    output: Path,
    method: str,
    dataset: str | None,
    dimension: str | None,
) -> str:
    """Fit on all the study's rows, write a CSV row for each of `file`'s, and say so."""
    if output.exists():
        raise InputError(f"{output} exists already. Remove it, or name another --output.")
    study, name, table = open_dataset(study_file, dataset)
    spec = study.datasets[name].data_spec()
    rows = read_new_rows(file, spec, table, lambda text: say(f"Warning: {file.name}: {text}"))
    try:
        pipeline = fit_on_table(study, name, table, method, dimension, None)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No value in the column")  # said above
            outputs = pipeline.transform(rows)
    except ValueError as error:
        raise InputError(str(error)) from None
    values = np.asarray(outputs.toarray() if hasattr(outputs, "toarray") else outputs)
    columns = [f"z{number}" for number in range(1, values.shape[1] + 1)]
    write_text(
        output, pd.DataFrame(values, columns=columns).to_csv(index=False, lineterminator="\n")
    )
    return f"Wrote {len(values)} rows x {len(columns)} columns to {output}"
