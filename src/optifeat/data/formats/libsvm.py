"""The sparse text format of LIBSVM and SVMlight: a class, then index:value pairs.

A column is named after its index as written, so `3:0.5` is in `x3` whether a file counts from 0
or from 1, and whatever indices its other rows happen to have.
"""

import io
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from optifeat.data.formats.text import TextFile
from optifeat.data.limits import MAX_COLUMNS, check_shape
from optifeat.data.raw import RawColumn, RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.wording import counted

_SAMPLE_LINES = 100
_PAIR = re.compile(r"(qid|\d+):([-+.\de]+|nan|-?inf)", re.IGNORECASE)
_LINE = re.compile(rf"([-+.\w]+|[\d,]+|{_PAIR.pattern})(\s+{_PAIR.pattern})*", re.IGNORECASE)
_LAST_INDEX = re.compile(r"(\d{1,20}):")
_TIME_OF_DAY = re.compile(r"[0-2]?\d:[0-5]\d")
_QUERY = re.compile(r"(?:\S+\s+)?qid:(\S+)")
_COLUMN = re.compile(r"x(0|[1-9][0-9]*)")


def is_libsvm(text: TextFile, features: Sequence[str]) -> bool:
    """Judge by most of the first lines, so that one faulty line is reported as such."""
    lines = list(islice(filter(None, map(_without_comment, text.lines())), _SAMPLE_LINES))
    fitting = list(filter(_LINE.fullmatch, lines))
    pairs = [word for line in fitting for word in line.split() if _PAIR.fullmatch(word)]
    # A table's header does not fit, and its values may be times of day or ratios.
    if not pairs or fitting[0] != lines[0] or len(fitting) < len(lines) / 2:
        return False
    return _are_numbered(features) or not _are_times_of_day(pairs)


def read_libsvm(text: TextFile, spec: DataSpec, features: Sequence[str]) -> RawTable:
    """Read the file. `features` is given for new rows, which must line up with those columns."""
    from sklearn.datasets import load_svmlight_file

    lines = {n: line for n, line in enumerate(map(_without_comment, text.lines()), 1) if line}
    trained = training_indices(spec, features)
    if not trained:  # before the slow part; the indices of a line ascend
        check_shape(len(lines), max(map(_last_index, lines.values())), text.name)
    positions = list(lines)
    content = "\n".join(lines.values()).encode()
    file = io.BytesIO(content)
    try:
        # With `multilabel`, a row may lack its class, as new rows do.
        matrix, labels = load_svmlight_file(file, zero_based=True, multilabel=True)
    except (ValueError, OverflowError) as error:
        line = positions[content.count(b"\n", 0, file.tell() - 1)]
        raise InputError(
            f"{text.name}, line {line}, is not in LIBSVM's format: {_cause(error)}. Correct the "
            f"line, which starts {lines[line][:60]!r}."
        ) from None
    if several := [line for line, own in zip(lines, labels, strict=True) if len(own) > 1]:
        line = several[0]
        raise InputError(
            f"{text.name}, line {line}, has several classes, {lines[line].split()[0]!r}. "
            "Multi-label LIBSVM files are not read: give each row one class."
        )
    raw = RawTable({}, np.array(positions), "line", default_target="class")
    raw.notes.add(f"Read {text.name} as LIBSVM. A value that a row leaves out is 0.")
    indices = range(0 if 0 in matrix.indices else 1, matrix.shape[1])
    if trained:
        _check_new_indices(matrix.indices, trained, text.name, raw)
        indices = trained
    check_shape(len(lines), len(indices), text.name)
    matrix.resize(len(lines), indices.stop)
    dense = matrix.toarray(order="F")
    columns = [RawColumn(f"x{index}", dense[:, index]) for index in indices]
    columns.append(RawColumn("class", np.array([own[0] if own else np.nan for own in labels])))
    # The loader can return these too, but takes quadratic time over them.
    queries = [query and query[1] for query in map(_QUERY.match, lines.values())]
    if any(queries):
        columns.append(RawColumn("qid", np.array(queries, object), unfit="as the id of a query"))
    raw.columns = {column.name: column for column in columns}
    return raw


def training_indices(spec: DataSpec, features: Sequence[str]) -> range | None:
    """Return the numbers of the training file's columns, if they are called x1, x2 and so on."""
    if not _are_numbered(features):
        return None
    names = (*features, *spec.drop, *spec.roles.values())
    known = [int(found[1]) for name in names if (found := _COLUMN.fullmatch(name or ""))]
    return range(min(1, *known), max(known) + 1)


def _without_comment(line: str) -> str:
    return line.partition("#")[0].strip()


def _are_times_of_day(pairs: list[str]) -> bool:
    """Tell 9:05 and 10:30 from 1:25 and 2:30: indices start at 1, and values are not padded."""
    if not all(map(_TIME_OF_DAY.fullmatch, pairs)):
        return False
    return any(":0" in pair for pair in pairs) or not any(pair[:2] == "1:" for pair in pairs)


def _last_index(line: str) -> int:
    found = _LAST_INDEX.match(line.rsplit(maxsplit=1)[-1])
    return int(found[1]) if found else 0


def _are_numbered(features: Sequence[str]) -> bool:
    return bool(features) and all(map(_COLUMN.fullmatch, features))


def _cause(error: Exception) -> str:
    if isinstance(error, OverflowError):
        return f"an index is far above the limit of {MAX_COLUMNS:,} columns"
    if "sorted" in str(error):
        return "its indices do not ascend"
    return "expected a number as the class, then pairs such as 3:0.5"


def _check_new_indices(used: np.ndarray, trained: range, name: str, raw: RawTable) -> None:
    first, last = trained[0], trained[-1]
    if (first > 0 and 0 in used) or (first == 0 and 0 not in used and last + 1 in used):
        raise InputError(
            f"{name} seems to count its indices from {int(first == 0)}: they run from {used.min()} "
            f"to {used.max()}, and in training from {first} to {last}. Number them as in training."
        )
    if beyond := int(np.count_nonzero(used > last)):
        raw.actions.add(
            f"Skipped {counted(beyond, 'value')} at indices above {last}, the highest in training."
        )
