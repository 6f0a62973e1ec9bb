"""Running a study as a user would."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from benchmarks.speed.measuring import Seconds, timed
from optifeat.study.layout import Layout
from optifeat.study.scores import read_scores

PETRIDIS = yaml.safe_load((Path(__file__).parents[2] / "config" / "petridis.yaml").read_text())


def run_study(study: dict[str, Any], folder: Path, cores: int) -> tuple[Seconds, pd.DataFrame]:
    """Return the time of the whole command, with its start-up and report, and the scores."""
    file = folder / "study.yaml"
    file.write_text(yaml.safe_dump(study | {"output": "."}))
    command = [Path(sys.executable).with_name("optifeat"), "run", file, f"--cores={cores}"]
    seconds = timed(lambda: subprocess.run(command, check=True, stdout=sys.stderr))
    scores = read_scores(Layout(folder).scores)
    if len(failed := scores[scores.status != "ok"]):
        raise SystemExit(f"{failed.method.iloc[0]} gave no score: {failed.reason.iloc[0]}")
    return seconds, scores
