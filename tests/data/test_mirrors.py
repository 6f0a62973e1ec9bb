"""The real files, against the sizes that their README states, and with no request."""

import hashlib
import re

import numpy as np
import pytest
from sklearn import datasets

from optifeat.data.sources.catalogue import KNOWN_OPENML, PROBEN1_SHA256
from optifeat.errors import InputError
from tests.data.samples import text, warnings_of


def size_of(table):
    return (*table.features.shape, len(set(table.labels)))


@pytest.fixture
def stated(real_data):
    readme = (real_data / "README.md").read_text(encoding="utf-8")

    def size(file_pattern):
        (found,) = re.findall(rf"\| `{file_pattern}` \|(?: \w+ \|)? (\d+) x (\d+) x (\d+)", readme)
        return tuple(map(int, found))

    return size


@pytest.mark.parametrize("name", PROBEN1_SHA256)
def test_proben1(fetch, server, real_data, stated, name):
    assert size_of(fetch(real_data, proben1=name)) == stated(f"{name}1.dt")
    assert not server.requests


@pytest.mark.slow
@pytest.mark.parametrize("data_id", KNOWN_OPENML)
def test_openml(fetch, server, real_data, stated, data_id):
    table = fetch(real_data, openml=data_id)
    assert size_of(table) == stated(rf"{data_id}_[\w-]+")
    assert not warnings_of(table)
    assert not server.requests


def test_vowel(fetch, real_data, stated):
    path = real_data / "openml/weka_vowel.arff.gz"
    table = fetch(path=path, drop=["Train or Test", "Sex"], groups="Speaker Number")
    assert size_of(table) == stated("weka_vowel")
    assert len(set(table.groups)) == 15


@pytest.mark.parametrize(
    ("uci_id", "size", "nominal", "missing"),
    [
        (15, (699, 9, 2), 0, 16),
        (17, (569, 30, 2), 0, 0),
        (27, (690, 15, 2), 9, 67),
        (42, (214, 9, 6), 0, 0),
        (45, (303, 13, 5), 7, 6),
        (47, (368, 22, 2), 15, 1927),
        (52, (351, 34, 2), 0, 0),
        (53, (150, 4, 3), 0, 0),
        (90, (683, 35, 19), 35, 2337),
        (109, (178, 13, 3), 0, 0),
        (151, (208, 60, 2), 0, 0),
    ],
)
def test_uci(fetch, server, real_data, uci_id, size, nominal, missing):
    table = fetch(real_data, uci=uci_id)
    assert size_of(table) == size
    assert sum(table.features.dtypes == "O") == nominal
    assert table.features.isna().sum().sum() == missing
    assert not server.requests


@pytest.mark.parametrize(
    ("file", "shape", "missing"),
    [
        ("pima-indians-diabetes.data", (768, 8), 0),
        ("processed.hungarian.data", (294, 13), 782),
        ("processed.switzerland.data", (123, 13), 273),
        ("processed.va.data", (200, 13), 698),
    ],
)
def test_other_uci_files(fetch, real_data, file, shape, missing):
    table = fetch(path=real_data / "uci" / file, header=False, target=f"column{shape[1] + 1}")
    assert table.features.shape == shape
    assert table.features.isna().sum().sum() == missing


def test_values_agree_between_formats_and_with_scikit_learn(fetch, real_data):
    wdbc = datasets.load_breast_cancer().data
    for entry in ({"uci": 17}, {"builtin": "wdbc"}):
        np.testing.assert_array_equal(fetch(real_data, **entry).features, wdbc)
    # OpenML's copy is written with six decimals.
    np.testing.assert_array_equal(fetch(real_data, openml=1510).features, wdbc.round(6))


def test_real_leaks_are_acted_on(fetch, real_data):
    glass = fetch(path=real_data / "uci/glass.data", header=False, target="column11")
    assert "column1" not in glass.features
    splice = fetch(path=real_data / "openml/46_splice.arff.gz")
    assert "Instance_name" not in splice.features
    vowel = fetch(path=real_data / "openml/weka_vowel.arff.gz", drop=["Speaker Number"])
    assert len(set(vowel.groups)) == 15


def test_padded_measurements_stay_numbers(fetch, real_data):
    card = fetch(path=real_data / "uci/crx.data", target="column16")
    assert card.features["column14"][0] == 202
    assert not warnings_of(fetch(real_data, uci=27))


def test_an_absent_mirror_is_a_warning(fetch, said, real_data, tmp_path):
    assert len(fetch(tmp_path / "absent", real_data, openml=61).labels) == 150
    assert said == [
        f"Warning: The mirror {tmp_path / 'absent'} is not a folder here, and was skipped."
    ]


def test_a_changed_mirror_file_is_refused(fetch, save, real_data, tmp_path):
    save((real_data / "proben1/card1.dt").read_bytes()[:-200], "proben1/card1.dt")
    with pytest.raises(InputError, match=r"Checksum mismatch: .*card1\.dt"):
        fetch(tmp_path, proben1="card")


def test_any_uci_set_can_be_mirrored(fetch, server, save, tmp_path):
    save(text(), "uci/999_mine.csv")
    assert fetch(tmp_path, uci=999, target="class").origin["source"] == "UCI 999 (mine)"
    assert not server.requests


def test_a_url_is_mirrored_by_name_and_checksum(fetch, server, save, tmp_path):
    save("a,class\n1,x\n2,y\n", "mirror/a/t.csv")
    save(text(), "mirror/b/t.csv")
    sha256 = hashlib.sha256(text().encode()).hexdigest()
    table = fetch(tmp_path / "mirror", url=f"{server.url}/t.csv", sha256=sha256, target="class")
    assert len(table.labels) == 4
    assert not server.requests
