"""Weka's ARFF format, dense or sparse."""

import re
from collections.abc import Iterator

import arff
import numpy as np

from optifeat.data.formats.text import Text
from optifeat.data.limits import check_shape
from optifeat.data.raw import RawTable
from optifeat.errors import InputError

_NUMERIC_TYPES = ("NUMERIC", "REAL", "INTEGER")
_DECLARATION = re.compile(r"\s*(@\w+)\s*(.*?)\s*", re.DOTALL)
_ATTRIBUTE = re.compile(r"""("[^"]*"|'(?:\\.|[^'\\])*'|[^\s{]+)\s*(.*)""")


def is_arff(text: Text) -> bool:
    content_lines = (line.strip() for line in text.lines())
    first = next((line for line in content_lines if line and not line.startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: Text) -> RawTable:
    """Read the file. By the format's custom, the last attribute is the default target."""
    lines = _Lines(text)
    try:
        parsed = arff.load(lines, return_type=arff.DENSE_GEN)
        kinds = dict(parsed["attributes"])
        # A small sparse file can stand for a huge table.
        rows = sum(line.lstrip()[:1] not in ("", "%", "@") for line in text.lines())
        check_shape(rows, len(kinds), text.name)
        numeric = [i for i, kind in enumerate(kinds.values()) if kind in _NUMERIC_TYPES]
        textual = sorted(set(range(len(kinds))) - set(numeric))
        numbers, texts, positions = [], [], []
        for row in parsed["data"]:
            numbers.append(np.array([row[i] for i in numeric], dtype=float))
            texts.append([row[i] for i in textual])
            positions.append(lines.number)
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(
            f"{text.name}, line {lines.number}, is not valid ARFF: {_cause(error)}. Correct the "
            f"line, which starts {lines.current.strip()[:60]!r}."
        ) from None
    if not numbers:
        raise InputError(f"{text.name} has no rows after @data. Get a complete copy.")
    by_position = dict(zip(numeric, np.array(numbers).T, strict=True))
    by_position.update(zip(textual, np.array(texts, dtype=object).T, strict=True))
    columns = {name: by_position[position] for position, name in enumerate(kinds)}
    notes = [
        f"Column {name!r} holds strings or dates, and counts as nominal."
        for name, kind in kinds.items()
        if kind == "STRING"
    ]
    return RawTable(
        columns,
        positions=np.array(positions),
        position_name="line",
        default_target=lines.output or list(kinds)[-1],
        notes=[*text.notes, *notes],
    )


def _cause(error: Exception) -> str:
    causes = {
        arff.BadNominalValue: "a value is not among those its attribute declares",
        arff.BadNumericalValue: "a numeric attribute holds something other than a number",
        arff.BadDataFormat: "the row does not have one value for each attribute",
        arff.BadAttributeName: "an attribute's name is repeated",
        arff.BadAttributeType: "the type is not numeric, string, date or a {list}",
    }
    return causes.get(type(error), "expected @relation, @attribute lines, @data, then whole rows")


class _Lines:
    """The lines in the form that liac-arff wants, counted for error messages."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.number = 0
        self.current = ""
        self.output = ""  # KEEL's files name their target

    def __iter__(self) -> Iterator[str]:
        in_header = True
        for number, written in enumerate(self.text.lines(), start=1):
            self.number, self.current = number, written
            line = written.strip()
            if in_header and (declaration := _DECLARATION.fullmatch(line)):
                in_header = declaration[1].lower() != "@data"
                if declaration[1].lower() in ("@output", "@outputs"):
                    self.output = declaration[2].strip("'\"")
                line = _plain_declaration(declaration[1].lower(), declaration[2])
            yield line


def _plain_declaration(keyword: str, rest: str) -> str:
    if keyword == "@relation":
        return "@relation unused"
    if keyword != "@attribute" or not (attribute := _ATTRIBUTE.fullmatch(rest)):
        return f"{keyword} {rest}"
    name, kind = attribute.groups()
    # Weka takes "integer" to mean any number, where liac-arff would cut 2.5 down to 2.
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
    kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
    return f"{keyword} {name} {kind}"
