"""The example's paper compiles from its study's output, here on small bundled tables."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.manual import arguments
from tests.study.harness import optifeat

EXAMPLE = Path(__file__).parents[2] / "examples/paper"


def quick_study():
    study = yaml.safe_load((EXAMPLE / "study.yaml").read_text())
    study["protocol"]["splits"], study["dimensions"] = 2, [1, "full"]
    study["methods"]["raw"]["classifiers"]["forest"] = {"params": {"n_estimators": 5}}
    study["datasets"] = {
        "wine": {"builtin": "wine", "protocol": {"splits": 2, "noise_columns": [10]}},
        "vehicle": {"builtin": "iris", "protocol": {"splits": 2, "train_sizes": [40]}},
        "wdbc": {"builtin": "wdbc", "max_rows": 100},
    }
    return study


@pytest.mark.slow
def test_the_paper_compiles_with_the_scores_of_the_run(tmp_path, program, compile_paper):
    export = arguments(EXAMPLE / "README.md", "export")
    assert export == arguments("docs/sharing.md", "export")
    for name in ("margin_axes.py", "paper.tex"):
        shutil.copy(EXAMPLE / name, tmp_path)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(quick_study(), sort_keys=False))
    optifeat(*arguments(EXAMPLE / "README.md", "run"), cwd=tmp_path)
    optifeat(*export, cwd=tmp_path)
    assert "margin_axes.py" in " ".join(zipfile.ZipFile(tmp_path / "bundle.zip").namelist())
    assert re.findall(r"Overfull.*|.*undefined.*", compile_paper(tmp_path)) == []

    text = subprocess.check_output([program("pdftotext"), tmp_path / "paper.pdf", "-"], text=True)
    scores = pd.read_csv(tmp_path / "results/scores.csv", dtype={"dimension": str})
    lda = (
        100 * scores.query("dataset == 'wdbc' and method == 'lda' and dimension == 'full'").accuracy
    )
    assert f"{lda.mean():.1f}±{lda.std():.1f}" in text.replace(" ", "")
    assert "Type 3" not in subprocess.check_output(
        [program("pdffonts"), tmp_path / "paper.pdf"], text=True
    )
