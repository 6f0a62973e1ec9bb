"""Pickles of earlier releases load by plain pickle, and give the answers that they gave."""

import subprocess
import sys

import pytest

HOOK = """
import pickle
from optifeat.upgrade import models

models.MOVED["optifeat.gone.away.Old"] = "optifeat.errors.InputError"
models.MOVED["optifeat.errors.Renamed"] = "optifeat.errors.InputError"
models.STATES["optifeat.errors.InputError"] = models.lacking(added=1, kept=2)
models.install()
for path in (b"optifeat.gone.away\\nOld", b"optifeat.errors\\nRenamed"):
    old = pickle.loads(b"c" + path + b"\\n)R(dVkept\\nI3\\nsb.")
    print(type(old).__name__, vars(old))
"""


@pytest.mark.slow
def test_a_class_may_move_and_gain_attributes():
    said = subprocess.check_output([sys.executable, "-c", HOOK], text=True)
    assert said.splitlines() == ["InputError {'added': 1, 'kept': 3}"] * 2
