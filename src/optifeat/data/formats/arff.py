"""Weka's ARFF format, dense or sparse, and KEEL's dialect of it.

liac-arff does the parsing. It reads less than Weka does, so each line is first put in plain form.
"""

import re
from collections.abc import Iterator

import arff
import numpy as np

from optifeat.data.formats.text import Text
from optifeat.data.limits import check_shape
from optifeat.data.raw import RawTable
from optifeat.errors import InputError
from optifeat.wording import counted, listed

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
_KEEL_ROLE = re.compile(r"(?i)@(input|output)s?\s+(.*)")
_KEEL_MISSING = "<null>"
_CAUSES = {
    arff.BadNominalValue: "a value is not among those its attribute declares",
    arff.BadNumericalValue: "a numeric attribute holds something other than a number",
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadAttributeName: "an attribute's name is repeated",
    arff.BadAttributeType: "the type is not numeric, string, date or a {list}",
}


def is_arff(text: Text) -> bool:
    content_lines = (line.strip() for line in text.lines())
    first = next((line for line in content_lines if line and not line.startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute", "@inputs ", "@outputs "))


def read_arff(text: Text) -> RawTable:
    """Read the file. The default target is KEEL's `@outputs` or, by custom, the last attribute."""
    lines = _PlainLines(text)
    try:
        parsed = arff.load(lines, return_type=arff.DENSE_GEN)
        kinds = dict(parsed["attributes"])
        # A small sparse file can stand for a huge table.
        rows = sum(line.lstrip()[:1] not in ("", "%", "@") for line in text.lines())
        check_shape(rows, len(kinds), text.name)
        numeric = [i for i, kind in enumerate(kinds.values()) if kind == "NUMERIC"]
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
    columns = {name: by_position[position] for position, name in enumerate(kinds)}
    raw = RawTable(
        columns, positions=np.array(positions), position_name="line", notes=[*text.notes]
    )
    raw.notes.extend(
        f"Column {name!r} holds strings or dates, and counts as nominal."
        for name, kind in kinds.items()
        if kind == "STRING"
    )
    if lines.weighted:
        raw.notes.append(
            f"Warning: The file gives {counted(len(lines.weighted), 'row')} a weight, first line "
            f"{lines.weighted[0]}. Weights are not used: every row counts once."
        )
    # Leaving a value out of a sparse row looks like a gap, but stands for the first value.
    single = [name for name, kind in kinds.items() if isinstance(kind, list) and len(kind) == 1]
    if lines.is_sparse and (constant := [name for name in single if None not in columns[name]]):
        raw.notes.append(
            f"Warning: Every row has the one value declared for {listed(list(map(repr, constant)))}"
            ", since a sparse row that leaves an attribute out has its first value. Write ? where "
            "it is absent, or declare another value first."
        )
    _assign_roles(raw, lines.roles["input"], lines.roles["output"])
    return raw


def _assign_roles(raw: RawTable, inputs: list[str], outputs: list[str]) -> None:
    if unknown := [name for name in (*inputs, *outputs) if name not in raw.columns]:
        raw.notes.append(
            f"Warning: @inputs or @outputs names {listed(list(map(repr, unknown)))}, which no "
            "@attribute declares. Check `target` and `drop`."
        )
    if not outputs:
        outputs = ([name for name in raw.columns if name not in inputs] or list(raw.columns))[-1:]
    if len(outputs) == 1 and outputs[0] in raw.columns:
        raw.default_target = outputs[0]
    else:  # of several outputs, one may give another away
        raw.ignored = outputs
    if inputs and not unknown:
        raw.ignored += [name for name in raw.columns if name not in inputs + outputs]


class _PlainLines:
    """The lines in the form that liac-arff wants, and what had to be taken out of them."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.number = 0
        self.current = ""
        self.weighted: list[int] = []  # the lines whose weight is not 1
        self.is_sparse = False
        self.roles: dict[str, list[str]] = {"input": [], "output": []}
        self._width = 0
        # Where a value may be 10% or <null>, these are no comment and no gap.
        self._comment = _COMMENT
        self._null_is_missing = True

    def __iter__(self) -> Iterator[str]:
        in_header = True
        for number, line in enumerate(map(str.strip, self.text.lines()), start=1):
            self.number, self.current = number, line
            if role := _KEEL_ROLE.fullmatch(line):
                names = _VALUE.findall(_COMMENT_AFTER_SPACE.sub(r"\1", role[2]))
                self.roles[role[1].lower()] += [name.strip("'\"") for name in names]
            elif in_header and (declaration := _DECLARATION.fullmatch(line)):
                keyword = declaration[1].lower()
                in_header = keyword != "@data"
                rest = self._attribute(declaration[2]) if keyword == "@attribute" else "unused"
                yield f"{keyword} {rest}"
            elif not in_header and not line.startswith("%"):
                yield self._row(line)

    def _attribute(self, declared: str) -> str:
        self._width += 1
        if not (attribute := _ATTRIBUTE.fullmatch(declared)):
            raise arff.BadAttributeFormat
        name, kind = attribute.groups()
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
                    self.weighted.append(self.number)
            if sparse := re.fullmatch(r"\{(.*)\}[\s,]*", line):
                self.is_sparse = True
                values = _VALUE.findall(sparse[1])
                pairs = zip(values[::2], values[1::2], strict=True)
                return f"{{{','.join(map(' '.join, pairs))}}}"
            line = _SEPARATOR.sub(lambda found: found[1] or ",", line)
            if self._null_is_missing:
                line = re.sub(rf"(?<![^,]){_KEEL_MISSING}(?![^,])", "?", line)
        # A final comma is a spare one, or else stands before an empty last value.
        if line.endswith(",") and (commas := re.sub(_QUOTED, "", line).count(",")) >= self._width:
            spare = commas - self._width + 1
            line = line.removesuffix("," * spare)
        return line
