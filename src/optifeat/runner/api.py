"""Running a study from Python."""

import os
from pathlib import Path

import pandas as pd

from optifeat.runner.launch import launch
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores


def run_study(
    study: str | os.PathLike[str], *, cores: int | None = None, retry_failed: bool = False
) -> pd.DataFrame:
    """Run a study file as `optifeat run` does, and return its scores.

    Parameters
    ----------
    study : path
        The study file. Cells that its output folder already holds are not computed again.
    cores : int, optional
        By default, all of them.
    retry_failed : bool
        Compute again the cells that failed or timed out before.

    Returns
    -------
    DataFrame
        The content of scores.csv: one row for each data set, method, classifier, dimension
        and split.

    Raises
    ------
    ValueError
        If the study file or its data cannot be used. The message names the cause.
    """
    launch(Path(study), [] if cores is None else [f"--cores={cores}"], retry_failed)
    return read_scores(Layout(load_study(Path(study)).output).scores)
