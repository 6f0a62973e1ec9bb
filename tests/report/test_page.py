"""The page in a real browser."""

import io
import shutil
import subprocess
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

from optifeat.report.figures import style
from optifeat.report.folder import build_report
from optifeat.wording import p_equals
from tests.report.studies import generated_scores, write_study
from tests.study.test_table_picture import MARKUP, pictured_study

pytestmark = pytest.mark.slow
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
    assert {trouble for trouble in troubles if not str(trouble).startswith("data:")} == {address}


@pytest.fixture(scope="module")
def many_sets(tmp_path_factory):
    scores = generated_scores([f"set-{n}" for n in range(116)], ["raw", "a", "b"], ["auto"], 5)
    root = write_study(tmp_path_factory.mktemp("many") / "study", scores)
    with mock.patch.object(style, "render", return_value=style.render(Figure)):
        build_report(root)
    return root


@pytest.fixture(scope="module")
def pictured(tmp_path_factory):
    study, rows = pictured_study(tmp_path_factory.mktemp("pictured"))
    build_report(study.layout.root)
    return study, rows


def open_all(page):
    page.locator("details").evaluate_all("parts => parts.forEach(part => part.open = true)")


def column(page, number):
    return page.locator(f"{LEADERBOARD} tbody tr:visible td:nth-child({number})")


def test_it_opens_with_the_answer_and_shows_every_figure(page, awkward_report):
    assert "ranks first" in page.locator("h1 + .answer").inner_text()
    assert page.locator("details[open]").count() == 0 and "`" not in page.locator(
        ".answer"
    ).inner_text().replace("`f`", "")
    open_all(page)
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(awkward_report.glob("figures/*.pdf"))) > 0
    assert all(widths)


def test_names_stay_text(page, awkward_names):
    assert set(column(page, 1).all_text_contents()) == {"raw", "guessing", *awkward_names}
    assert page.locator("script").count() == 1
    assert "<i>no</i>" in page.locator("#table-failures").text_content()


def test_sorting_is_by_value_with_blanks_last(page):
    header = page.locator(f"{LEADERBOARD} th", has_text="Mean rank")
    for descending in (False, True):
        header.click()
        *values, blank = column(page, 2).evaluate_all("cells => cells.map(c => c.dataset.value)")
        assert values == sorted(values, key=float, reverse=descending)
        assert len(set(values)) > 1 and blank is None


def test_filtering_and_links_to_a_data_set(browser, many_sets):
    page = browser.new_page()
    page.goto((many_sets / "report.html").as_uri())
    page.locator("#scores summary").click()
    page.locator("#table-main input").fill("SET-115, set 27")
    links = page.locator("#table-main tbody tr:visible a")
    assert links.all_text_contents() == ["set-27", "set-115"]
    links.last.click()
    assert page.locator("#data-set-115").evaluate("part => part.open && part.checkVisibility()")
    page.close()


def test_the_picker_has_a_filter(page):
    open_all(page)
    page.locator(".picker input").last.fill("=1+1 at 2")
    assert page.locator(".picker select").last.input_value() == "=1+1 at 2"
    assert page.locator(".picker select").last.locator("option:not([hidden])").count() == 1


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_sticks_out_of_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_every_download_is_in_the_page(page, awkward_report):
    assert page.locator(".files a:not([href^='data:'])").count() == 0
    figure = page.locator("figure").first
    for folder, part in {"tables": page.locator(LEADERBOARD), "figures": figure}.items():
        links = part.locator(".files a").all()
        assert len(links) > 1
        for link in links:
            name, content = downloaded(page, link)
            assert content == (awkward_report / folder / name).read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(downloaded(page, page.locator("footer a"))[1]))
    assert {"tables/comparisons.csv", "methods.tex"} < set(archive.namelist())
    for name in archive.namelist():
        assert archive.read(name) == (awkward_report / name).read_bytes()


def pick(page, first, second):
    open_all(page)
    for select, label in zip(page.locator(".picker select").all(), (first, second), strict=True):
        select.select_option(label=label)
    return [row.locator("td").all_text_contents() for row in page.locator(".picker tbody tr").all()]


def test_any_two_pipelines_can_be_picked(page, awkward_report, awkward_names):
    listing = pd.read_csv(awkward_report / "tables/comparisons.csv", dtype={"Dimension": str})
    method, dataset = awkward_names[0], awkward_names[0]
    own = listing.query("Method == @method and Against == 'raw' and Dimension == '2'")
    (known,) = own[own["Data set"] == dataset].to_dict("records")
    pair = f"{method} at 2", "raw"
    rows = pick(page, *pair)
    assert [row[0] for row in rows] == ["All data sets", *awkward_names[:2]]
    _, ahead, lead, evidence, *_ = rows[1]
    assert ahead == pair[known["Gain"] < 0] and lead.startswith(f"+{abs(known['Gain']):.1f}")
    assert evidence == p_equals(known["p (Holm)"])
    assert pick(page, *pair[::-1]) == rows
    assert not pick(page, pair[0], pair[0])
    assert "two different" in page.locator(".picker [role=status]").inner_text()


CUT_OFF = "boxes => boxes.filter(b => b.checkVisibility() && b.scrollWidth > b.clientWidth + 1)"


def test_on_a_phone_no_table_is_cut_off_and_figures_are_drawn_to_fit(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    open_all(page)
    page.wait_for_function(f"!({CUT_OFF})([...document.querySelectorAll('.scroll')]).length")
    cell = page.locator("#table-failures .stacked td").nth(1)
    assert "Method" in cell.evaluate("cell => getComputedStyle(cell, '::before').content")
    # 7-point text in a figure of 3.3 inches, at 225 dots to the inch.
    image = page.locator("picture img").first
    assert image.evaluate("image => image.currentSrc === image.previousElementSibling.srcset")
    assert 7 / 72 * 225 * image.evaluate("image => image.width / image.naturalWidth") > 9


def test_on_paper_no_table_is_cut_off(page, program, tmp_path):
    page.locator(f"{LEADERBOARD} td").last.evaluate("cell => cell.textContent = 'FARTHEST'")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    command = [program("pdftotext"), tmp_path / "page.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "FARTHEST" in text and "Markdown" not in text


def test_the_keyboard_sorts_picks_and_opens(page):
    page.locator(f"{LEADERBOARD} .scroll").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator(f"{LEADERBOARD} th").first.get_attribute("aria-sort") == "ascending"
    page.locator("#pairs summary").press("Enter")
    before = page.locator(".picker tbody").inner_text()
    page.locator(".picker select").last.press("ArrowDown")
    assert page.locator(".picker tbody").inner_text() not in ("", before)


@pytest.mark.parametrize("size", [(360, 640), (1280, 720)])
def test_116_data_sets_open_on_the_answer_with_their_parts_closed(browser, many_sets, size):
    page = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    page.goto((many_sets / "report.html").as_uri())
    first = page.locator(f"{LEADERBOARD} tbody tr").first.bounding_box()
    assert first["y"] + first["height"] < size[1]
    assert page.locator("#datasets details").count() == 116
    assert page.evaluate("document.documentElement.scrollHeight") < 4 * size[1]
    page.close()


@pytest.mark.parametrize("width", [360, 1280])
def test_pointing_at_a_dot_shows_its_row_as_text(browser, pictured, width):
    study, rows = pictured
    page, troubles = browser.new_page(viewport={"width": width, "height": 800}, has_touch=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: troubles.append(happened))
    page.goto(study.layout.page.as_uri())
    image = page.locator(".dots img")
    image.scroll_into_view_if_needed()
    # The dot is found among the pixels: the leftmost mark below the legend.
    pixels = np.asarray(Image.open(io.BytesIO(image.screenshot())).convert("L"))
    top = len(pixels) // 6
    x, y = np.argwhere(pixels[top:].T < 200)[0].tolist()
    (image.tap if width < 400 else image.hover)(position={"x": x, "y": y + top})
    names, texts = (page.locator(f".pointable {tag}").all_text_contents() for tag in ("dt", "dd"))
    shown, box, ring = (
        dict(zip(names, texts, strict=True)),
        *(one.bounding_box() for one in (image, page.locator(".ring"))),
    )
    assert abs(ring["x"] + 8 - box["x"] - x) < 8 and abs(ring["y"] + 8 - box["y"] - y - top) < 8
    row = rows.iloc[int(shown["Row"]) - 1]
    assert (shown["True"], shown[MARKUP]) == (row["outcome"], row[MARKUP])
    page.locator(".dots").press("ArrowRight")
    assert page.locator(".pointable dd").first.inner_text() == str(int(shown["Row"]) + 1)
    assert page.locator("script").count() == 1 and not troubles
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()
