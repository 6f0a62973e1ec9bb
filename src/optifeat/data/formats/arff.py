"""Weka's ARFF format, dense or sparse, and KEEL's dialect of it.

liac-arff does the parsing. It reads less than Weka does, so each line is first put in plain form.
"""

import re
from collections.abc import Iterator

import arff
import numpy as np

from optifeat.data.formats.text import TextFile
from optifeat.data.limits import check_shape
from optifeat.data.raw import RawColumn, RawTable
from optifeat.data.spelling import normalize, normalize_name
from optifeat.errors import InputError

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
_SEPARATOR = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_COMMENT_AFTER_SPACE = re.compile(rf"({_QUOTED})|(?<=[\s}}'\"])%.*")
_NOT_PLAIN = re.compile(r"[\s%{<]")
_WEIGHT = re.compile(r"(?<=.)\{\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\}$")
_DECLARATION = re.compile(r"(@\w+)\s*(.*)")
_ATTRIBUTE = re.compile(rf"""({_QUOTED}|"[^"]*"|[^\s{{]+)\s*(.*)""")
_NOMINAL = re.compile(rf"\{{((?:{_QUOTED}|[^'\"}}])*)\}}\s*(%.*)?")
_OPEN_LIST = re.compile(
    rf"""(?i)@attribute\s+(?:{_QUOTED}|[^\s{{'"]+)\s*\{{(?:{_QUOTED}|[^}}])*+"""
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", **{one: one for one in "'\"\\%"}}
_KEEL_ROLE = re.compile(r"(?i)@(input|output)s?\s+(.*)")
_KEEL_MISSING = "<null>"
_CAUSES = {
    arff.BadNominalValue: "a value is not among those its attribute declares",
    arff.BadNumericalValue: "a numeric attribute holds something other than a number",
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadAttributeName: "an attribute's name is repeated",
    arff.BadAttributeType: "the type is not numeric, string, date or a {list}",
}


def is_arff(text: TextFile) -> bool:
    content_lines = (line.strip() for line in text.lines())
    first = next((line for line in content_lines if line and not line.startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute", "@inputs ", "@outputs "))


def read_arff(text: TextFile) -> RawTable:
    """Read the file. The default target is KEEL's `@outputs` or, by custom, the last attribute."""
    lines = _PlainLines(text)
    try:
        parsed = arff.load(lines, return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in parsed["attributes"]]
        # A small sparse file can stand for a huge table.
        rows = sum(line.lstrip()[:1] not in ("", "%", "@") for line in text.lines())
        check_shape(rows, len(kinds), text.name)
        numeric = [i for i, kind in enumerate(kinds) if kind == "NUMERIC"]
        textual = sorted(set(range(len(kinds))) - set(numeric))
        numbers, texts, positions = [], [], []
        for row in parsed["data"]:
            numbers.append(np.array([row[i] for i in numeric], dtype=float))
            texts.append([row[i] for i in textual])
            positions.append(lines.number)
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = _CAUSES.get(
            type(error), "expected @relation, @attribute lines, @data, then whole rows"
        )
        raise InputError(
            f"{text.name}, line {lines.number}, is not valid ARFF: {cause}. Correct the line, "
            f"which starts {lines.current[:60]!r}."
        ) from None
    if not numbers:
        raise InputError(f"{text.name} has no rows after @data. Get a complete copy.")
    by_position = dict(zip(numeric, np.array(numbers).T, strict=True))
    by_position.update(zip(textual, np.array(texts, dtype=object).T, strict=True))
    raw = RawTable({}, np.array(positions), "line")
    for position, (name, kind) in enumerate(zip(lines.names, kinds, strict=True)):
        is_listed = isinstance(kind, list)
        column = RawColumn(name, by_position[position], "", is_listed or None, is_listed)
        raw.columns[name] = column
        # Leaving a value out of a sparse row looks like a gap, but stands for the first value.
        if lines.is_sparse and is_listed and len(kind) == 1 and None not in column.values:
            line = (
                "Every row has the one value declared for {columns}, since a sparse row that "
                "leaves an attribute out has its first value. Write ? where it is absent."
            )
            raw.notes.add(line, name)
    if lines.weights:
        raw.weights = np.array([lines.weights.get(position, 1.0) for position in positions])
    for note in text.notes:
        raw.notes.add(note)
    _assign_roles(raw, lines.roles["input"], lines.roles["output"])
    return raw


def _assign_roles(raw: RawTable, inputs: list[str], outputs: list[str]) -> None:
    if not outputs:
        outputs = ([name for name in raw.columns if name not in inputs] or list(raw.columns))[-1:]
    if len(outputs) == 1 and outputs[0] in raw.columns:
        raw.default_target = outputs[0]
    else:  # of several outputs, one may give another away
        raw.rule_out(outputs, "as an output")
    if inputs:
        raw.rule_out(raw.columns.keys() - {*inputs, *outputs}, "for being no input")


def _unquoted(name: str) -> str:
    """Return an attribute's name as Weka reads it."""
    if name[0] in "'\"":
        name = re.sub(r"\\(.)", lambda found: _ESCAPED.get(found[1], found[0]), name[1:-1])
    return normalize_name(name)


class _PlainLines:
    """The lines in the form that liac-arff wants, and what had to be taken out of them."""

    def __init__(self, text: TextFile) -> None:
        self.text = text
        self.number = 0
        self.current = ""
        self.weights: dict[int, float] = {}  # by line, where it is not 1
        self.names: dict[str, None] = {}
        self.is_sparse = False
        self.roles: dict[str, list[str]] = {"input": [], "output": []}
        # Where a value may be 10% or <null>, these are no comment and no gap.
        self._comment = _COMMENT
        self._null_is_missing = True

    def __iter__(self) -> Iterator[str]:
        in_header = True
        lines = enumerate((normalize(line).strip() for line in self.text.lines()), start=1)
        for number, line in lines:
            self.number, self.current = number, line
            if in_header and _OPEN_LIST.fullmatch(_COMMENT_AFTER_SPACE.sub(r"\1", line)):
                line = self._whole_list(line, (more for _, more in lines))
            if role := _KEEL_ROLE.fullmatch(line):
                names = _VALUE.findall(_COMMENT_AFTER_SPACE.sub(r"\1", role[2]))
                self.roles[role[1].lower()] += map(_unquoted, names)
            elif in_header and (declaration := _DECLARATION.fullmatch(line)):
                keyword = declaration[1].lower()
                in_header = keyword != "@data"
                rest = self._attribute(declaration[2]) if keyword == "@attribute" else "unused"
                yield f"{keyword} {rest}"
            elif not in_header and not line.startswith("%"):
                yield self._row(line)

    def _whole_list(self, line: str, rest: Iterator[str]) -> str:
        """Join the lines over which a list of values runs."""
        parts = [line]
        for more in rest:
            parts.append(more)
            if "}" in re.sub(_QUOTED, "", _COMMENT_AFTER_SPACE.sub(r"\1", f" {more}")):
                break
        return " ".join(_COMMENT_AFTER_SPACE.sub(r"\1", f" {part}") for part in parts).strip()

    def _attribute(self, declared: str) -> str:
        if not (attribute := _ATTRIBUTE.fullmatch(declared)):
            raise arff.BadAttributeFormat
        if (name := _unquoted(attribute[1])) in self.names:
            raise arff.BadAttributeName(name, self.number)
        self.names[name] = None
        name, kind = f"a{len(self.names)}", attribute[2]  # liac-arff would not unescape it
        # Weka takes "integer" to mean any number, where liac-arff would cut 2.5 down to 2.
        if re.match(r"(?i)(integer|real|numeric)\b", kind):
            return f"{name} numeric"
        if re.match(r"(?i)(date|string)\b", kind):
            self._comment, self._null_is_missing = _COMMENT_AFTER_SPACE, False
            return f"{name} string"
        if not (nominal := _NOMINAL.fullmatch(kind)):
            raise arff.BadAttributeType
        values = _VALUE.findall(nominal[1])
        if any("%" in value and value[0] not in "'\"" for value in values):
            self._comment = _COMMENT_AFTER_SPACE
        self._null_is_missing &= _KEEL_MISSING not in values
        return f"{name} {{{','.join(values)}}}"

    def _row(self, line: str) -> str:
        if _NOT_PLAIN.search(line):
            line = self._comment.sub(r"\1", line).rstrip()
            if weight := _WEIGHT.search(line):
                line = line[: weight.start()].rstrip()
                if float(weight[1]) != 1:
                    self.weights[self.number] = float(weight[1])
            if sparse := re.fullmatch(r"\{(.*)\}[\s,]*", line):
                self.is_sparse = True
                values = _VALUE.findall(sparse[1])
                pairs = zip(values[::2], values[1::2], strict=True)
                return f"{{{','.join(map(' '.join, pairs))}}}"
            line = _SEPARATOR.sub(lambda found: found[1] or ",", line)
            if self._null_is_missing:
                line = re.sub(rf"(?<![^,]){_KEEL_MISSING}(?![^,])", "?", line)
        # A final comma is a spare one, or else stands before an empty last value.
        if line.endswith(",") and (commas := re.sub(_QUOTED, "", line).count(",")) >= len(
            self.names
        ):
            spare = commas - len(self.names) + 1
            line = line.removesuffix("," * spare)
        return line
