import subprocess
import sys

import pandas as pd
import pytest
from pydantic import ValidationError

from optifeat.data.spec import DataSpec
from optifeat.data.table import read_table, write_table
from optifeat.errors import InputError
from tests.data.samples import text


def test_a_stored_table_comes_back_whole(read, tmp_path):
    content = "labels,b,site,fold,class\n1,,p,1,x\n,é,q,2,y\n"
    table = read(content, groups="site", folds="fold")
    write_table(table, tmp_path / "stored")
    stored = read_table(tmp_path / "stored")
    pd.testing.assert_frame_equal(stored.features, table.features)
    assert [stored.groups.tolist(), stored.folds.tolist()] == [["p", "q"], ["1", "2"]]
    assert (stored.digest, stored.notes, stored.origin) == (table.digest, table.notes, table.origin)


def test_a_damaged_table_is_noticed(read, save, tmp_path):
    write_table(read(text()), tmp_path / "stored")
    with pytest.raises(InputError, match="Delete it"):
        read_table(save((tmp_path / "stored").read_bytes()[:-5]))


@pytest.mark.parametrize("change", [("5.25", "5.26"), ("café", "cafe"), ("length", "size")])
def test_the_digest_follows_the_content(read, change):
    assert read(text().replace(*change)).digest != read(text()).digest


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "exactly one source"),
        ({"uci": 1, "openml": 1}, "Found openml and uci"),
        ({"builtin": "irs"}, "Did you mean 'iris'"),
        ({"proben1": "card1"}, "Did you mean 'card'"),
        ({"proben1": "card", "sha256": "0" * 64}, "Checksum mismatch"),
        ({"openml": "iris"}, "Give the number"),
        ({"url": "table.csv"}, "use `path`"),
        ({"uci": 1, "sha256": "abc"}, "64 hexadecimal"),
        ({"uci": 1, "sheet": "a"}, "goes with `path` or `url`"),
        ({"path": "a", "target": "b", "drop": "b"}, "Take it out of `drop`"),
        ({"path": "a", "encoding": "klingon"}, "no text encoding"),
        ({"builtin": "xorrot", "params": {"row": 9}}, "Did you mean 'rows'"),
    ],
)
def test_a_bad_entry(entry, message):
    with pytest.raises(ValidationError, match=message):
        DataSpec(**entry)


def test_planning_a_study_imports_nothing_heavy(save, tmp_path):
    save("61\n", "openml/suite_7.txt")
    program = (
        "import sys, pathlib; from optifeat.data.fetch import suite_members;"
        "print(suite_members(7, [pathlib.Path()]),"
        " {'numpy', 'pandas', 'openml', 'requests'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "[61] set()\n"
