"""The report's words. Python finds the facts, and a macro in templates/ puts them in sentences.

A macro gives plain text, in which line breaks mean nothing and ¶ starts the next part: after a
title its caption, or another paragraph.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

import jinja2

from optifeat.report import document
from optifeat.wording import counted, listed, one_line, p_equals, percent

Alike = TypeVar("Alike")
# A template may put a clause on a line of its own, and the stop after it on the next.
_LOOSE_SPACE = re.compile(r" (?=[.,;](?: |$)|\))|(?<=\() ")


class Words:
    """The macros of one template. They all see `context`, beside their own arguments."""

    def __init__(self, template: str, package: str = "optifeat.report", **context: Any):
        self._macros = _environment(package).get_template(template).make_module(context)

    def parts(self, macro: str, /, **facts: Any) -> list[str]:
        text = getattr(self._macros, macro)(**facts)
        return [_LOOSE_SPACE.sub("", one_line(part)) for part in text.split("¶")]

    def text(self, macro: str, /, **facts: Any) -> str:
        return " ".join(self.parts(macro, **facts))

    def titled(self, macro: str, /, **facts: Any) -> tuple[str, str]:
        """Return the title and the caption of a table or a figure."""
        title, caption = self.parts(macro, **facts)
        return title, caption


def alike(by_name: Mapping[str, Alike]) -> dict[Alike, list[str]]:
    """Group the names that have the same value."""
    found: dict[Alike, list[str]] = {}
    for name, value in by_name.items():
        found.setdefault(value, []).append(name)
    return found


def _listed(names: Iterable[object], last: str = "and", most: int | None = 8) -> str:
    unique = list(dict.fromkeys(map(str, names)))
    is_long = most is not None and len(unique) > most + 1  # "1 more" would save nothing.
    return listed(unique, last, most if most and is_long else len(unique))


def _as_text(value: object) -> str:
    return str(value).replace("¶", " ")


@cache
def _environment(package: str) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(name) for name in (package, "optifeat.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), undefined=jinja2.StrictUndefined, finalize=_as_text
    )
    environment.filters |= {
        "alike": alike,
        "counted": counted,
        "listed": _listed,
        "every": lambda names, last="and": _listed(names, last, most=None),
        "p_equals": p_equals,
        "percent": percent,
        "thousands": "{:,}".format,
        "upper_first": lambda text: text[:1].upper() + text[1:],
    }
    marks = ("BETTER", "WORSE", "EQUIVALENT", "INCOMPLETE")
    environment.globals |= {name: getattr(document, name) for name in marks}
    return environment
