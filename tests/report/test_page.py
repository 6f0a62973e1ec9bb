"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

LEADERBOARD = "#table-leaderboard"


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, awkward_report, tmp_path):
    """The page alone, away from its folder. Any error, dialog or request fails the test."""
    address = shutil.copy(awkward_report / "report.html", tmp_path / "report.html").as_uri()
    page, troubles = browser.new_page(), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happened: troubles.append(getattr(happened, "url", happened)))
    page.goto(address)
    yield page
    page.close()
    assert [trouble for trouble in troubles if not str(trouble).startswith("data:")] == [address]


def column(page, number):
    return page.locator(f"{LEADERBOARD} tbody tr:visible td:nth-child({number})")


def test_it_opens_with_the_answer_and_shows_every_figure(page, awkward_report):
    assert "ranks first" in page.locator("header + .answer").inner_text()
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(awkward_report.glob("figures/*.pdf"))) > 0
    assert all(widths)


def test_names_stay_text(page, awkward_names):
    assert set(column(page, 1).all_text_contents()) == {"raw", *awkward_names}
    assert page.locator("script").count() == 1
    assert "<i>no</i>" in page.locator("#table-failures").inner_text()


def test_sorting_is_by_value_with_blanks_last(page):
    header = page.locator(f"{LEADERBOARD} th", has_text="Gain over raw")
    for descending in (False, True):
        header.click()
        *values, blank = column(page, 4).evaluate_all("cells => cells.map(c => c.dataset.value)")
        assert values == sorted(values, key=float, reverse=descending)
        assert len(set(values)) > 1 and blank is None


def test_filtering(page, awkward_names):
    field = page.locator(f"{LEADERBOARD} input")
    field.fill("RAW, =1")
    assert set(column(page, 1).all_text_contents()) == {"raw", "=1+1"}
    field.fill("")
    assert column(page, 1).count() == len(awkward_names) + 1


def test_a_link_opens_its_data_set(page):
    part = page.locator("details.part").last
    part.evaluate("part => part.open = false")
    page.locator("#table-gains-by-dataset tbody a").last.click()
    assert part.evaluate("part => part.open")


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_sticks_out_of_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
