import numpy as np
import pandas as pd
import pytest

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

STEPS = np.random.default_rng(0).permutation(40)
DAYS = pd.Timestamp("2023-10-20") + pd.to_timedelta(STEPS * 11, "D")
HOURS = pd.Timestamp("2023-12-30") + pd.to_timedelta(STEPS * 5, "h")
MONTHS = pd.DatetimeIndex([pd.Timestamp("2021-01-01") + pd.DateOffset(months=n) for n in STEPS])


def read(folder, when, name="t.csv"):
    rows = pd.DataFrame({"when": when, "x": np.sqrt(range(len(when)))})
    rows["y"] = np.resize(["a", "b"], len(rows))
    write = {"csv": rows.to_csv, "xlsx": rows.to_excel, "parquet": rows.to_parquet}
    write[name.partition(".")[2]](folder / name, index=False)
    return fetch_table(DataSpec(path=folder / name, target="y", order="when"), [], lambda _: None)


@pytest.mark.parametrize(
    "when",
    [
        *(
            DAYS.strftime(spelling)
            for spelling in (
                *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"),
                *("%-m/%-d/%y", "%d-%b-%y", "%d %B %Y", "%b %-d, %Y", "%A, %B %d, %Y"),
            )
        ),
        DAYS.strftime("%d%b%Y").str.upper(),
        HOURS.strftime("%Y-%m-%dT%H:%M:%SZ"),
        HOURS.strftime("%m/%d/%Y %-I:%M %p"),
        HOURS.strftime("%d.%m.%Y %H:%M"),
        [t.tz_localize("UTC").tz_convert(f"Etc/GMT+{t.hour % 12}").isoformat() for t in HOURS],
        MONTHS.strftime("%Y-%m"),
        MONTHS.strftime("%b %Y"),
        MONTHS.strftime("%m/%Y"),
        [f"Q{n % 4 + 1} {2010 + n // 4}" for n in STEPS],
        STEPS - 7,
        STEPS / 4,
        STEPS + 1_700_000_000_000,
    ],
    ids=lambda when: str(when[0]),
)
def test_every_spelling_gives_the_same_order(tmp_path, when):
    table = read(tmp_path, when)
    assert list(table.times) == list(STEPS)
    assert list(table.features) == ["x"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
@pytest.mark.parametrize("when", [DAYS, HOURS], ids=["days", "hours"])
def test_typed_dates(tmp_path, name, when):
    assert list(read(tmp_path, when, name).times) == list(STEPS)


@pytest.mark.parametrize(
    ("when", "message"),
    [
        (["01/02/2024", "02/01/2024"], "'01/02/2024' may be 2024-02-01 or 2024-01-02"),
        (["13/02/2024", "02/13/2024"], "day first in some dates, and not in others"),
        (["01022024", "31012024"], "may be numbers or dates"),
        (["2024.9", "2024.10"], "may be numbers or dates"),
        (["2024-01-01", "2024-02-30"], "2024-02-30"),
        (["2024-01-01", "soon"], "soon"),
        (["2024-01-01", None], "'when'.*line 3"),
    ],
)
def test_an_order_in_doubt_is_refused(tmp_path, when, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, when * 6)


def test_a_doubt_that_leaves_the_order_alone_is_only_noted(tmp_path):
    table = read(tmp_path, MONTHS.strftime("01/%m/%Y"))
    assert list(table.times) == list(STEPS)
    assert any("the same either way" in note for note in table.notes)
