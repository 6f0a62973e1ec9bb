"""Settings of the manual's site. Its source is the checkout, so that links work in both."""

import re
import sys
from pathlib import Path

from pygments.lexers.python import PythonLexer
from sphinx.application import Sphinx

import optifeat

sys.path.append(str(Path(__file__).with_name("_ext")))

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
    "config/README.md",
    "docs/**",
    "examples/paper/README.md",
    "reports/*/README.md",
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


def _tables_as_downloads(app: Sphinx, docname: str, source: list[str]) -> None:
    """A report's Markdown files are offered like its CSV and LaTeX ones, and are not pages."""
    source[0] = re.sub(r"\]\(([\w./-]*tables/[\w.-]+\.md|methods\.md)\)", r"](path:\1)", source[0])


def setup(app: Sphinx) -> None:
    app.add_lexer("snakemake", PythonLexer)
    app.connect("source-read", _tables_as_downloads)
