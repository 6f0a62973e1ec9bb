"""Each method's colour and marker. The marker tells methods apart where colour alone cannot."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from optifeat.report.results import Results
from optifeat.study.config.presets import RAW

# Okabe and Ito's colours, then Paul Tol's: both chosen to suit colour-blind readers.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#332288"),
    *("#999933", "#882255", "#44aa99", "#ee3377", "#004488", "#ddaa33", "#117733"),
    *("#aa4499", "#33bbee", "#cc3311", "#6699cc", "#997700"),
)
# Classes start from other colours, so that they are not taken for methods.
CLASS_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#222222")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p")


class Symbol(NamedTuple):
    colour: str
    marker: str


def symbols_for(names: Sequence[str], colours: Sequence[str] = COLOURS) -> dict[str, Symbol]:
    """Give each name a symbol, in order."""
    cycle = map(Symbol, itertools.cycle(colours), itertools.cycle(MARKERS))
    return dict(zip(names, cycle, strict=False))


def method_symbols(results: Results) -> dict[str, Symbol]:
    rivals = [name for name in results.record.methods if name != RAW]
    return symbols_for(rivals) | {RAW: Symbol("#4d4d4d", "h")}
