"""Methods for the tests to put beside a study file. They misbehave on request, and keep a log."""

import ctypes
import json
import os
import signal
import subprocess
import time
import traceback
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

HERE = Path(__file__).parent


def log(**entry):
    """The refits for a picture are left out, so that a count of fits is one of cells."""
    if any(frame.name == "held_out_places" for frame in traceback.extract_stack()):
        return
    with (HERE / "fits.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


class Leading(TransformerMixin, BaseEstimator):
    """The first columns, with a little seeded noise so that a wrong seed would show."""

    def __init__(self, n_components=2, gain=1.0, pause=0.0, random_state=None):
        self.n_components = n_components
        self.gain = gain
        self.pause = pause
        self.random_state = random_state

    def fit(self, X, y):
        if self.n_components > X.shape[1]:
            raise ValueError("n_components is above the number of columns")
        log(
            width=self.n_components,
            first_column=X[:, 0].tolist(),
            threads=os.environ.get("NUMBA_NUM_THREADS"),
            slurm={key: os.environ.get(f"SLURM_JOB_{key}") for key in ("ID", "PARTITION")},
        )
        time.sleep(self.pause)
        self.weights_ = np.random.default_rng(self.random_state).uniform(0.2, 1, self.n_components)
        return self

    def transform(self, X):
        return self.gain * self.weights_ * X[:, : self.n_components]


class Grouped(TransformerMixin, BaseEstimator):
    def __init__(self, gain=1.0):
        self.gain = gain

    def fit(self, X, y, groups=None):
        log(first_column=X[:, 0].tolist(), groups=groups.tolist())
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return self.gain * X


class Faulty(TransformerMixin, BaseEstimator):
    """Sound at one dimension, and with another fault at each wider one until `mended` exists."""

    FAULTS = {2: "raise", 3: "nan", 4: "hang", 5: "crash", 6: "eat", 7: "exit", 8: "kill once"}

    def __init__(self, n_components=1):
        self.n_components = n_components

    def fit(self, X, y):
        log(width=self.n_components)
        self.fault_ = None if (HERE / "mended").exists() else self.FAULTS.get(self.n_components)
        if self.fault_ == "raise":
            raise ZeroDivisionError("planted")
        if self.fault_ == "hang":
            ctypes.PyDLL(None).sleep(600)  # compiled code that holds the interpreter's lock
        if self.fault_ == "crash":
            ctypes.string_at(0)
        if self.fault_ == "eat":
            self.eaten_ = np.ones(120_000_000)
            time.sleep(600)
        if self.fault_ == "exit":
            os._exit(3)
        if self.fault_ == "kill once" and not (HERE / "killed").exists():
            (HERE / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)  # as a scheduler would
        return self

    def transform(self, X):
        return X[:, : self.n_components] * (np.nan if self.fault_ == "nan" else 1)


class Unlucky(Leading):
    """Under Slurm, its first fit on the second split waits for its job to be killed.

    With the fate `memory`, it gives cause for that.
    """

    def __init__(self, n_components=2, fate="", random_state=None):
        super().__init__(n_components, random_state=random_state)
        self.fate = fate

    def fit(self, X, y):
        is_on_a_split = len(X) == 120  # of iris. The refits for a picture have fewer rows.
        if is_on_a_split and (job := os.environ.get("SLURM_JOB_ID")):
            ask = ["squeue", "--noheader", "--format=%N %m", "--job", job]
            node, granted = subprocess.check_output(ask, text=True).split()
            with (HERE / f"{self.fate}.log").open("a+") as file:
                print(job, node, os.environ["NUMBA_NUM_THREADS"], file=file, flush=True)
                file.seek(0)
                n_fits = len(file.readlines())
            if n_fits == 2:
                if self.fate == "memory":
                    self.eaten_ = np.ones(int(granted.removesuffix("M")) * 140_000)
                time.sleep(600)
        return super().fit(X, y)


class OpenEnded(ClassifierMixin, BaseEstimator):
    """Like LightGBM, it takes any keyword, and lists those that it was given."""

    def __init__(self, **options):
        self.options = options

    def get_params(self, deep=True):
        return dict(self.options)

    def set_params(self, **options):
        self.options |= options
        return self

    def fit(self, X, y):
        self.classes_, self.X_, self.y_ = np.unique(y), X, y
        return self

    def predict(self, X):
        nearest = np.square(X[:, None] - self.X_).sum(axis=2).argmin(axis=1)
        return self.y_[nearest * self.options["looks"]]


class Majority(ClassifierMixin, BaseEstimator):
    def __init__(self, unused=0, pause=0.0):
        self.unused = unused
        self.pause = pause

    def fit(self, X, y):
        log(first_column=X[:, 0].tolist())
        time.sleep(self.pause)
        self.classes_, self.commonest_ = np.unique(y), np.bincount(y).argmax()
        return self

    def predict(self, X):
        return np.full(len(X), self.commonest_)


def times(factor):
    return lambda X: factor * X
