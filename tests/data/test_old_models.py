"""What earlier releases pickled or stored opens, and gives the answers that it gave."""

import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from optifeat.data.spec import DataSpec
from optifeat.data.table import read_table
from tests.data.samples import read_new_rows

STORED = Path(__file__).parent / "stored"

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


def test_a_preprocessor_of_the_first_release():
    preprocessor = pickle.loads((STORED / "preprocessor-0.1.0.pickle").read_bytes())
    rows = pd.DataFrame({"rate": [0.25, 0.1], "size": [np.nan, 6], "town": ["Oslo", "BONN"]})
    np.testing.assert_allclose(preprocessor.transform(rows), [[0.5, 0.2, 0, 1], [0, 1, 0, 0]])
    assert clone(preprocessor).scaling == "minmax"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_preprocessor_of_the_second_release():
    """It took dates for categories, -999 for a number, >9 for a gap, and Yes and yes for two."""
    old = joblib.load(STORED / "preprocessor-faf298a.joblib")
    rows = pd.read_csv(STORED / "clinic-new.csv")
    parsed = rows[:30].assign(day=pd.to_datetime(rows["day"][:30], dayfirst=True))
    expected = np.loadtxt(STORED / "clinic-new-faf298a.txt")
    refitted = clone(old).fit(pd.read_csv(STORED / "clinic.csv", sep=";"))
    for preprocessor in (old, pickle.loads(pickle.dumps(old)), refitted):
        found = np.vstack([preprocessor.transform(rows), preprocessor.transform(parsed)])
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
        assert preprocessor.get_feature_names_out()[-1] == "shop=(other)"


def test_a_table_of_the_first_release(read):
    table = read_table(STORED / "table-0.1.0.parquet")
    assert table.digest == read((STORED / "shop.csv").read_bytes()).digest
    assert (table.caveats, table.notations) == ([], {})


def test_a_table_of_the_second_release_still_reads_new_rows():
    table = read_table(STORED / "table-faf298a.parquet")
    assert table.digest == "501d6cdb9e2a3a83ef13eb06c1e1a59d1729e0938a0f5aca03139b164fdea00a"
    spec = DataSpec(path=STORED / "clinic.csv", target="class", missing=[-1])
    rows = read_new_rows(spec.path, spec, table, print)
    pd.testing.assert_frame_equal(rows, table.features)
