"""The manual's snippets, for the tests that run them as they are printed."""

import re
import shlex
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.S | re.M)
    return [textwrap.dedent(block) for block in found]


def commands(page):
    """Return the words of each shell command on a page."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").replace(" && ", "\n").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def arguments(page, subcommand):
    """Return what follows `optifeat` in the page's one use of a subcommand."""
    (found,) = [words[1:] for words in commands(page) if words[:2] == ["optifeat", subcommand]]
    return found
