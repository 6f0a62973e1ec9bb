"""LMNN and LFDA, which need an older scikit-learn and so a Python of their own."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from benchmarks.speed.measuring import print_header, print_row
from benchmarks.speed.studies import run_study

REQUIREMENTS = ["metric-learn==0.7.0", "scikit-learn==1.7.2"]
DATASETS = {"glass": {"proben1": "glass"}, "ionosphere": {"openml": 59}, "sonar": {"openml": 40}}
OURS, SPLITS = ("spca", "mmi", "isonlfs"), 5


def compare() -> None:
    """Defaults at full width on five 80/20 splits: median `fit_seconds` / k-NN accuracy."""
    with tempfile.TemporaryDirectory() as folder:
        python = _environment(Path(folder) / "environment")
        theirs = {
            name.lower(): {"estimator": f"metric_learn.{name}", "python": python}
            for name in ("LMNN", "LFDA")
        }
        methods = {name: {} for name in ("raw", *OURS, "nca")} | theirs
        study = {
            "protocol": {"splits": SPLITS},
            "datasets": DATASETS,
            "dimensions": ["full"],
            "methods": methods,
        }
        scores = run_study(study, Path(folder), cores=1)[1]
    print_header("method", *DATASETS)
    for method in methods:
        runs = (scores[(scores.method == method) & (scores.dataset == name)] for name in DATASETS)
        cells = (f"{r.fit_seconds.median():.3f} s / {100 * r.accuracy.mean():.1f} %" for r in runs)
        print_row(method, *cells)


def _environment(folder: Path) -> str:
    venv.create(folder, with_pip=True)
    python = str(folder / "bin" / "python")
    install = [python, "-m", "pip", "install", "--quiet", *REQUIREMENTS]
    subprocess.run(install, check=True, stdout=sys.stderr)
    return python
