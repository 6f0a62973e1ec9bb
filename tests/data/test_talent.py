"""TALENT's sets, from a mirror's files and rebuilt from OpenML."""

import gzip

import numpy as np
import pandas as pd
import pytest

from optifeat.data.raw import TRAIN
from optifeat.data.sources.catalogue import talent_sets
from optifeat.errors import InputError

ON_OPENML = [name for name, known in talent_sets().items() if known["openml"]]


def test_the_known_sets_are_the_benchmarks(real_data):
    listed = pd.read_csv(real_data / "talent/sets.csv", index_col="name")["task"]
    assert {name: known["task"] for name, known in talent_sets().items()} == listed.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("name", ON_OPENML)
def test_openmls_rows_give_the_table_of_the_mirrors_files(fetch, real_data, tmp_path, name):
    (tmp_path / "openml").symlink_to(real_data / "openml")
    rebuilt, stored = fetch(tmp_path, talent=name), fetch(real_data, talent=name)
    pd.testing.assert_frame_equal(rebuilt.features, stored.features, rtol=1e-12)
    assert np.array_equal(rebuilt.labels, stored.labels)
    assert np.array_equal(rebuilt.given_splits, stored.given_splits)


def test_with_no_mirror_the_training_rows_come_from_the_server(fetch, real_server, real_data):
    table, train = fetch(talent="vehicle"), pd.read_csv(real_data / "talent/vehicle/train.csv.gz")
    is_train = table.given_splits[0] == TRAIN
    assert table.labels[is_train].tolist() == train.pop("target").tolist()
    assert np.array_equal(table.features[is_train], train) and real_server.requests


@pytest.mark.parametrize("change", [lambda lines: lines[:-9], lambda lines: lines[:-845]])
def test_other_rows_under_the_same_id_are_refused(fetch, real_data, save, tmp_path, change):
    text = gzip.decompress((real_data / "openml/54_vehicle.arff.gz").read_bytes()).decode()
    lines = [line for line in text.splitlines() if line.strip() and line[0] != "%"]
    save("\n".join(change(lines)), "openml/54_vehicle.arff")
    with pytest.raises(InputError, match="OpenML 54 does not give the known rows"):
        fetch(tmp_path, talent="vehicle")


def test_a_set_that_no_server_has_asks_for_a_mirror(fetch, server):
    with pytest.raises(InputError, match="No mirror holds talent/cmc/train"):
        fetch(talent="cmc")
    assert not server.requests
