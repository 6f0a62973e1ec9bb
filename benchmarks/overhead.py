"""Time whole runs on all cores, with the fork server and without, and a rerun with nothing to do.

    python benchmarks/overhead.py [CASE ...]

The fits of `tiny` take almost no time, so it shows what any run costs. Code is compiled beforehand.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from dry_run import OPTIFEAT, churn
from sklearn.datasets import load_wine

DEFAULT = yaml.safe_load((Path(__file__).parents[1] / "config/config.yaml").read_text())
TINY = {
    "datasets": {"iris": {"builtin": "iris"}},
    "methods": {"lda": {}},
    "protocol": {"splits": 3},
}
CASES = {
    "tiny": ["run", "tiny.yaml"],
    "wine": ["compare", "wine.csv", "--target=target", "--output=out"],
    "churn": ["compare", "churn.csv", "--target=left", "--output=out"],
    "default": ["run", "default.yaml"],
}


def timed(arguments: list[str], folder: Path, **variables: str) -> str:
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    how = {"cwd": folder, "env": os.environ | variables, "capture_output": True}
    subprocess.run([OPTIFEAT, *arguments], check=True, **how)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{time.perf_counter() - start:.1f} s wall, {used:.1f} s CPU"


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        load_wine(as_frame=True).frame.to_csv(folder / "wine.csv", index=False)
        churn().to_csv(folder / "churn.csv", index=False)
        for name, settings in {"tiny": TINY, "default": DEFAULT}.items():
            (folder / f"{name}.yaml").write_text(yaml.safe_dump(settings | {"output": "out"}))
        # A socket's path cannot be this long, so no server starts.
        (deep := folder / ("x" * 100)).mkdir()
        timed([*CASES["wine"][:-1], "--output=warm", "--splits=2"], folder)
        for name in names:
            for label, variables in {"with": {}, "without": {"TMPDIR": str(deep)}}.items():
                print(f"{name}, {label} the server: {timed(CASES[name], folder, **variables)}")
                if not variables:
                    print(f"{name}, again with nothing to do: {timed(CASES[name], folder)}")
                shutil.rmtree(folder / "out")
            print(f"The load was {os.getloadavg()[0]:.1f}.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
