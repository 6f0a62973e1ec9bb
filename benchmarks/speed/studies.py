"""Running a study as a user would."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from benchmarks.speed.measuring import Seconds, timed
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores

PETRIDIS = yaml.safe_load((Path(__file__).parents[2] / "config" / "petridis.yaml").read_text())


def run_study(study: dict[str, Any], folder: Path, cores: int) -> tuple[Seconds, pd.DataFrame]:
    """Return the time of the whole command, with its start-up and report, and the scores."""
    file = folder / "study.yaml"
    file.write_text(yaml.safe_dump(study | {"output": "."}))
    command = [Path(sys.executable).with_name("optifeat"), "run", file, f"--cores={cores}"]
    seconds = timed(lambda: subprocess.run(command, check=True, stdout=sys.stderr))
    scores = read_scores(Layout(folder).scores)
    failed = scores[scores.status != "ok"].groupby(["method", "dataset", "reason"]).size()
    for (method, dataset, reason), count in failed.items():
        print(f"{method} gave no score on {count} splits of {dataset}: {reason}\n")
    return seconds, scores
