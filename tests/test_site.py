"""The manual's site builds without a warning, and works from its files alone."""

import importlib
import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from optifeat.study.config.model import Study
from tests.manual import ROOT

MODULES = ["", ".families", ".criteria", ".metrics", ".stats", ".plots"]
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/site/reference.rst").read_text(), re.M)
    public = [importlib.import_module(f"optifeat{module}").__all__ for module in MODULES]
    assert {name for names in public for name in names} - {"criteria", "families"} == set(listed)


@pytest.mark.slow
def test_the_site_works_offline(tmp_path, program, real_data):
    # The interpreter is this test's own, so that `make` installs nothing.
    (build,) = re.findall(r"\.venv/bin/sphinx-build (.*) \S+", (ROOT / "Makefile").read_text())
    done = subprocess.run(
        [sys.executable, "-m", "sphinx", *build.split(), tmp_path],
        cwd=ROOT,
        env=os.environ | {"OPTIFEAT_MIRRORS": str(real_data)},
        capture_output=True,
        text=True,
    )
    assert "--fail-on-warning" in build and done.returncode == 0, done.stderr
    site = tmp_path.as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requests, failures = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("requestfailed", lambda request: failures.append(request.url))
        page.on("pageerror", lambda error: failures.append(error))

        page.goto(f"{site}/index.html")
        paths = ["I have a table.", "I have a method.", "I have a cluster."]
        expect(page.locator(".paths strong")).to_have_text(paths)
        assert page.locator("article img").evaluate("image => image.naturalWidth")
        page.get_by_role("link", name="Public data sets").click()
        expect(page.locator("#table-leaderboard")).to_be_visible()

        page.goto(f"{site}/search.html?q=isonlfs")
        found = page.locator("#search-results a", has_text="optifeat.ISONLFS")
        expect(found.first).to_be_visible(timeout=60_000)

        page.set_viewport_size({"width": 390, "height": 800})
        for address, shown in {
            "docs/methods-petridis": "math mfrac",
            "docs/site/api/optifeat.MMI": "dt:has-text('n_components')",
            "docs/site/gallery/plot_1_digits": "img.sphx-glr-single-img",
            "docs/site/keys": "table",
        }.items():
            page.goto(f"{site}/{address}.html")
            expect(page.locator(f"article {shown}").first).to_be_visible()
            assert page.evaluate(OVERFLOW) == 0, address
        assert set(Study.model_fields) <= set(page.locator("td:first-child").all_inner_texts())
    assert not failures
    assert not [url for url in requests if not url.startswith((site, "data:"))]
