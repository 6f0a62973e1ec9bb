"""One small table, and ways to save it."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd

from optifeat.data.assemble import assemble
from optifeat.data.context import ReadingSettings
from optifeat.data.formats.typed import read_frame
from optifeat.data.new_rows import read_new_file
from optifeat.data.reader import TableReader
from optifeat.data.spec import DataSpec
from optifeat.errors import about

HEADER = ["length", "income", "colour", "class"]
ROWS = [
    [5.25, 1200, "red", "yes"],
    [None, 34500, "café", "no"],
    [-0.5, 560, "dark blue", "yes"],
    [1234.5, 7, "red", "no"],
]


def text(separator=",", number=str, missing="", header=HEADER, rows=ROWS):
    def cell(value):
        if value is None:
            return missing
        written = value if isinstance(value, str) else number(value)
        return f'"{written}"' if separator in written else written

    lines = [header, *rows] if header else rows
    return "".join(separator.join(map(cell, line)) + "\n" for line in lines)


def workbook(rows=(HEADER, *ROWS), change=None, **other_sheets):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    for title, lines in other_sheets.items():
        sheet = book.create_sheet(title, 0)
        for line in lines:
            sheet.append(line)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def frame():
    return pd.DataFrame(ROWS, columns=HEADER)


def frame_table(frame, **settings):
    """Check a frame as a file is checked."""
    raw = read_frame(frame)
    raw.origin = {"source": "The frame"}
    return assemble(raw, DataSpec(path="frame", **settings))


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def assert_is_sample(table, names=HEADER[:3]):
    length, income, colour, labels = zip(*ROWS, strict=True)
    assert list(table.features) == names
    np.testing.assert_array_equal(table.features[names[0]], np.array(length, float), strict=True)
    np.testing.assert_array_equal(table.features[names[1]], np.array(income, float), strict=True)
    assert table.features[names[2]].tolist() == list(colour)
    assert table.labels.tolist() == list(labels)


def warnings_of(table):
    return [note for note in table.notes if note.startswith("Warning: ")]


def read_new_rows(path, spec, like, warn):
    raw = read_new_file(path.read_bytes(), path.name, spec, like)
    with about(path.name):
        features = TableReader.of(like, ReadingSettings.of(spec)).transform(raw)
    for line in raw.actions.lines():
        warn(line)
    return features
