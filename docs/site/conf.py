"""Settings of the manual's site. Its source is the checkout, so that links work in both."""

import logging
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from pygments.lexers.python import PythonLexer
from sphinx.application import Sphinx

import optifeat
from optifeat.replications import paper_preface
from optifeat.report.folder import build_report

sys.path.append(str(Path(__file__).with_name("_ext")))
# The theme turns on every library's log, and this one has a line for each table of each font.
logging.getLogger("fontTools").setLevel(logging.WARNING)

project = html_title = "optifeat"
release = optifeat.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
    "mathml",
    "study_keys",
]

root_doc = "docs/site/index"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "config/README.md",
    "docs/**",
    "examples/paper/README.md",
]
exclude_patterns = ["docs/site/_*"]

myst_enable_extensions = ["attrs_block", "dollarmath"]
myst_heading_anchors = 3

templates_path = ["_templates"]
default_role = "literal"
autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "examples/gallery",
    "gallery_dirs": "docs/site/gallery",
    # The walks read real tables, which are not in the checkout.
    "filename_pattern": "/(plot|walk)_" if os.environ.get("OPTIFEAT_MIRRORS") else "/plot_",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "notebook_extensions": set(),
    "write_computation_times": False,
    "show_signature": False,
    "min_reported_time": float("inf"),
}

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_extra_path = ["_root"]
# A page opened from disk may not fetch others, which the summaries would need.
html_show_search_summary = False
html_show_copyright = html_copy_source = False


def _link_to_report_pages(app: Sphinx, docname: str, source: list[str]) -> None:
    """A code host shows a stored report's README. The site has the page itself."""
    link = r"\[([^\]]+)\]\(([./]*reports/[\w-]+)/README\.md(#[\w-]*)?\)"
    source[0] = re.sub(link, r'<a href="\2/report.html">\1</a>', source[0])


def _build_report_pages(app: Sphinx, error: Exception | None) -> None:
    for record in [] if error else Path(app.srcdir).glob("reports/*/study.json"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(record.parent, Path(scratch, "report"))
            build_report(folder, preface=paper_preface)
            target = Path(app.outdir, "reports", record.parent.name)
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / "report.html", target)


def setup(app: Sphinx) -> None:
    app.add_lexer("snakemake", PythonLexer)
    app.connect("source-read", _link_to_report_pages)
    app.connect("build-finished", _build_report_pages)
