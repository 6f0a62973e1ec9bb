import numpy as np
import pandas as pd
import polars as pl
import pytest

from optifeat.data.table import CLASSIFICATION, REGRESSION, read_table, write_table
from optifeat.errors import InputError
from tests.data.samples import frame_table

N = 520
RANDOM = np.random.default_rng(0)
PRICES = RANDOM.lognormal(5, 1, N).round(2)


def with_target(values):
    return pd.DataFrame({"a": RANDOM.normal(size=N).round(4), "class": np.resize(values, N)})


def as_csv(values):
    return with_target(values).to_csv(index=False)


@pytest.mark.parametrize(
    ("values", "task", "is_said"),
    [
        (["a", "b", "7"], CLASSIFICATION, False),
        ([0.5, 1.5], CLASSIFICATION, False),
        ([1, 2, 3], CLASSIFICATION, False),
        (RANDOM.integers(3, 10, N), CLASSIFICATION, True),
        (RANDOM.permutation(N) % 26, CLASSIFICATION, True),
        (PRICES, REGRESSION, False),
        ([f"${price:,}" for price in PRICES], REGRESSION, False),
        (RANDOM.integers(10**6, size=N), REGRESSION, False),
        (RANDOM.normal(45, 9, N).round(), REGRESSION, True),
        (RANDOM.lognormal(12, 0.3, N).round(-3), REGRESSION, True),
        (RANDOM.integers(300, size=N) * (RANDOM.random(N) < 0.5), REGRESSION, True),
    ],
    ids=[
        *("words", "two", "three", "ratings", "letters", "prices", "money", "counts", "ages"),
        *("round prices", "claims"),
    ],
)
def test_what_a_target_is_taken_for(read, values, task, is_said):
    table = read(as_csv(values), groups=False)
    assert table.task == task
    assert any("`task" in action for action in table.actions) == is_said


def test_many_codes_of_uneven_frequency_could_be_either(read):
    codes = np.repeat(np.arange(100, 140), np.resize([2, 25, 3, 22], 40))
    content = as_csv(RANDOM.permutation(codes))
    with pytest.raises(InputError, match=r"`task: classification` or `task: regression`"):
        read(content)
    assert len(set(read(content, task=CLASSIFICATION).labels)) == 40
    assert read(content, task=REGRESSION).labels.max() == 139


def test_so_could_a_long_tail_of_codes(read):
    codes = RANDOM.choice(900, 60, replace=False).repeat(1 + 120 // np.arange(1, 61))
    with pytest.raises(InputError, match="`task: classification`"):
        read(as_csv(codes))


def test_a_mark_among_classes_is_no_label(read, save):
    content, test = as_csv([0, 1, 1, -999]), save("a,class\n0,1\n0,-999\n0,0\n", "test.csv")
    assert read(content, test_path=test).labels.tolist() == [*"011" * (N // 4), "1", "0"]
    assert read(content, test_path=test, as_written=["class"]).labels[-2] == "-999"
    assert set(read(as_csv([1, 2, 99])).labels) == {"1", "2", "99"}


def test_a_number_is_read_as_a_feature_would_be(read, save, tmp_path):
    written = ["-999", "NA", "<1.5", *(f"{price:,}" for price in PRICES[3:] * 10)]
    table = read(as_csv(written), test_path=save('a,class\n0,"2,000"\n0,-999\n', "test.csv"))
    np.testing.assert_array_equal(table.labels, [1.5, *PRICES[3:] * 10, 2000], strict=True)
    write_table(table, tmp_path / "stored")
    assert read_table(tmp_path / "stored").labels.tolist() == table.labels.tolist()


@pytest.mark.parametrize(
    ("values", "message"),
    [([2.5], "'class' is constant: every row has 2.5"), (["low", "high"], "'low' in line 2")],
)
def test_what_cannot_be_a_number_to_predict(read, values, message):
    with pytest.raises(InputError, match=message):
        read(as_csv(values), task=REGRESSION)


@pytest.mark.parametrize(
    "texts",
    [["TRUE", "FALSE"], ["1", "-1"], ["+1", "-1"], ["0.0", "1.0"], ["0.5", "2"], ["1", "x"]],
    ids=str,
)
def test_labels_of_a_file_come_back_as_pandas_reads_them(read, save, texts):
    table = read(content := as_csv(texts))
    expected = pd.read_csv(save(content))["class"]
    assert table.typed(table.labels).tolist() == expected.tolist()
    assert type(table.typed(table.labels).tolist()[0]) is type(expected.tolist()[0])


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("values", [[True, False], [3, 4], [1.0, 2.0], ["1", "2"]], ids=str)
def test_labels_of_a_frame_come_back_in_their_own_type(library, values):
    table = frame_table(library.DataFrame(with_target(values).to_dict("list")), target="class")
    assert list(map(repr, table.typed(table.labels[:2]).tolist())) == list(map(repr, values))
