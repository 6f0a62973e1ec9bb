import numpy as np
import pandas as pd
import pytest

from optifeat.data import dates
from optifeat.data.fetch import fetch_table
from optifeat.data.preprocessor import TablePreprocessor
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from tests.data.samples import frame_table

STEPS = np.random.default_rng(0).permutation(40)
DAYS = pd.Timestamp("2023-10-20") + pd.to_timedelta(STEPS * 11, "D")
HOURS = pd.Timestamp("2023-12-30") + pd.to_timedelta(STEPS * 5, "h")
MONTHS = pd.DatetimeIndex([pd.Timestamp("2021-01-01") + pd.DateOffset(months=n) for n in STEPS])


def ordered(folder, when, name="t.csv"):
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
    table = ordered(tmp_path, when)
    assert list(table.times) == list(STEPS)
    assert list(table.features) == ["x"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
@pytest.mark.parametrize("when", [DAYS, HOURS], ids=["days", "hours"])
def test_typed_dates(tmp_path, name, when):
    assert list(ordered(tmp_path, when, name).times) == list(STEPS)


@pytest.mark.parametrize(
    ("when", "message"),
    [
        (["03/02/2024", "02/03/2024"], "may be 2024-02-03 or 2024-03-02"),
        (["13/02/2024", "02/13/2024"], "day and month the other way"),
        (["01022024", "31012024"], "may be numbers or dates"),
        (["2024.9", "2024.10"], "may be numbers or dates"),
        (["2024-01-01", "2024-02-30"], "2024-02-30"),
        (["2024-01-01", "soon"], "soon"),
        (["2024-01-01", None], "'when'.*line 3"),
    ],
)
def test_an_order_in_doubt_is_refused(tmp_path, when, message):
    with pytest.raises(InputError, match=message):
        ordered(tmp_path, when * 6)


def test_a_doubt_that_leaves_the_order_alone_is_none(tmp_path):
    table = ordered(tmp_path, MONTHS.strftime("05/%m/%Y"))
    assert list(table.times) == list(STEPS)


def days_of(moments):
    return ((pd.DatetimeIndex(moments) - pd.Timestamp("1970")) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2024/01/03 09:15:00 PM GMT+1", "2024-01-03 20:15"),
        ("2024/01/03 12:15:00 AM EST", "2024-01-03 05:15"),
        ("Wed Jan 03 2024 09:15:00 GMT-0330 (Newfoundland Standard Time)", "2024-01-03 12:45"),
        ("Wed Jan  3 09:15:00 CET 2024", "2024-01-03 08:15"),
        ("Wed, 03 Jan 2024 09:15:00 +0000", "2024-01-03 09:15"),
        ("03JAN2024:09:15:00", "2024-01-03 09:15"),
        ("03JAN24:09:15:30.5", "2024-01-03 09:15:30.5"),
        ("January 3rd, 2024 at 9:15\u202fa.m.", "2024-01-03 09:15"),
        ("20240103T091500Z", "2024-01-03 09:15"),
        ("2024-W01-3", "2024-01-03"),
        ("3. März 2024", "2024-03-03"),
        ("3 de agosto de 2024", "2024-08-03"),
        ("1er févr. 2024", "2024-02-01"),
        ("2024年1月3日", "2024-01-03"),
        ("Jan-24", "2024-01-01"),
        ("09:15", "1970-01-01 09:15"),
    ],
)
def test_the_moment_that_a_spelling_means(text, moment):
    assert dates.to_days(text, dates.DateStyle()) == pytest.approx(days_of([moment])[0], abs=1e-9)


@pytest.mark.parametrize(
    "text", ["SEPT10", "1-2-3", "10-19", "3:1", "5,6,10", "May", "25:10", "A-1"]
)
def test_what_is_no_date(text):
    assert not dates.is_date(text)


BIRTHS = pd.Timestamp("1931") + pd.to_timedelta(
    np.random.default_rng(1).integers(26_000, size=90), "D"
)


def with_dates(written):
    return pd.DataFrame({"when": written, "class": np.resize(["x", "y"], len(written))})


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%b-%y"])
def test_a_feature_of_dates_counts_days(read, spelling):
    content = with_dates(BIRTHS.strftime(spelling)).to_csv(index=False)
    table = read(content)
    np.testing.assert_array_equal(table.features["when"], days_of(BIRTHS))
    assert table.dates == ("when",) and "`nominal`" in table.actions[0]
    assert not read(content, nominal=["when"], use=["when"]).dates


@pytest.mark.parametrize(
    "values", [BIRTHS, BIRTHS.date, BIRTHS.tz_localize("UTC").tz_convert("Etc/GMT+5")]
)
def test_stored_dates_count_the_same_days(read, values):
    for table in (
        read(with_dates(values).to_parquet()),
        frame_table(with_dates(values), target="class"),
    ):
        np.testing.assert_array_equal(table.features["when"], days_of(BIRTHS))


def test_dates_that_stand_for_none(read):
    written = ["9999-12-31", "0000-00-00", "unknown", "NaT", *BIRTHS[4:].strftime("%Y-%m-%d")]
    days = read(with_dates(written).to_csv(index=False)).features["when"]
    np.testing.assert_array_equal(days, [*[np.nan] * 4, *days_of(BIRTHS[4:])])


@pytest.mark.parametrize(("order", "first"), [("dmy", "2024-02-03"), ("mdy", "2024-03-02")])
def test_day_and_month_that_could_be_swapped(read, order, first):
    content = with_dates(["03/02/2024", "04/07/2024"]).to_csv(index=False)
    with pytest.raises(InputError, match="`dates: dmy` or `dates: mdy`"):
        read(content)
    assert read(content, dates=order).features["when"][0] == days_of([first])[0]


@pytest.mark.parametrize("new", ["02/03/84", "1984-02-03", "3 Feb 1984", "30715"])
def test_new_dates_are_read_in_the_order_of_training(new_rows, new):
    training = with_dates(BIRTHS.strftime("%m/%d/%y")).to_csv(index=False)
    assert new_rows(training, f"when\n{new}\n", target="class")["when"][0] == days_of(
        ["1984-02-03"]
    )


def test_the_first_days_of_many_months_need_no_setting(read):
    table = read(with_dates(MONTHS.strftime("%d/%m/%Y")).to_csv(index=False), groups=False)
    np.testing.assert_array_equal(table.features["when"], days_of(MONTHS))


def test_new_dates_whose_order_training_does_not_show(new_rows):
    with pytest.raises(InputError, match="`dates"):
        new_rows(with_dates(BIRTHS).to_csv(index=False), "when\n01/03/1984\n", target="class")


@pytest.mark.parametrize("part", ["month", "weekday", "hour", None])
def test_a_date_gives_the_part_that_the_target_depends_on(part):
    random = np.random.default_rng(0)
    when = pd.Timestamp("2019") + pd.to_timedelta(random.integers(40_000, size=400), "h")
    decides = {"month": when.month > 8, "weekday": when.day_of_week > 4, "hour": when.hour < 9}
    y = decides.get(part, random.random(400) < 0.5)
    fitted = TablePreprocessor().fit(frame := pd.DataFrame({"when": when}), y)
    names = fitted.get_feature_names_out()
    assert {name.partition("=")[0] for name in names[1:]} == ({f"when:{part}"} if part else set())
    if part:
        name, expected = {
            "month": ("when:month=12", when.month == 12),
            "weekday": ("when:weekday=7", when.day_name() == "Sunday"),
            "hour": ("when:hour=6", when.hour.isin([6, 7, 8])),
        }[part]
        assert fitted.transform(frame)[:, names == name].ravel().tolist() == expected.tolist()
        assert TablePreprocessor().fit(frame, y + random.normal(size=400) / 9).sources_.size == len(
            names
        )
