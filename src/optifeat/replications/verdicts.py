"""The one rule by which every claim of a paper is judged."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from optifeat.report.document import Text

LEVEL = 0.10
REPRODUCED, CONTRADICTED = Text("reproduced", tone="good"), Text("contradicted", tone="bad")
INCONCLUSIVE, NOT_COMPARABLE = Text("inconclusive"), Text("not comparable", tone="muted")
OUTCOMES = REPRODUCED, CONTRADICTED, INCONCLUSIVE, NOT_COMPARABLE
RULE = (
    "Each claim names a quantity, and the range in which the claim is true. We repeat the "
    "as-published experiment, on random splits or on fresh draws of generated data, and take the "
    f"quantity's {100 * (1 - LEVEL):g} % interval. The claim is reproduced if all of the interval "
    "lies in that range, contradicted if none of it does, and otherwise inconclusive. It is not "
    "comparable if we lack the paper's data or did not run the experiment."
)
_ROUNDING = 9  # decimals


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def verdict(found: Estimate | None, above: float = -math.inf, below: float = math.inf) -> Text:
    """Judge the claim that a quantity lies strictly between `above` and `below`."""
    if found is None:
        return NOT_COMPARABLE
    low, high = round(found.low, _ROUNDING), round(found.high, _ROUNDING)
    if above < low and high < below:
        return REPRODUCED
    return CONTRADICTED if high <= above or below <= low else INCONCLUSIVE


def mean_of(repeats: ArrayLike | None, level: float = LEVEL) -> Estimate | None:
    """Return the mean, with Student's interval. Any missing repeat leaves no estimate."""
    values = np.asarray(repeats, dtype=float)
    if values.size < 2 or np.isnan(values).any():
        return None
    error = values.std(ddof=1) / math.sqrt(len(values))
    mean, reach = float(values.mean()), special.stdtrit(len(values) - 1, 1 - level / 2) * error
    return Estimate(mean, mean - reach, mean + reach)


def largest_of(cases: Sequence[ArrayLike | None]) -> Estimate | None:
    """Return the largest of several means. Their intervals hold all at once (Bonferroni)."""
    found = [one for case in cases if (one := mean_of(case, LEVEL / len(cases)))]
    return Estimate(*np.max(found, axis=0)) if found and len(found) == len(cases) else None


def share_of(outcomes: Sequence[bool]) -> Estimate | None:
    """Return the share that are true, in per cent, with Clopper and Pearson's interval."""
    if not outcomes:
        return None
    yes, no = sum(outcomes), len(outcomes) - sum(outcomes)
    low = special.betaincinv(yes, no + 1, LEVEL / 2) if yes else 0
    high = special.betaincinv(yes + 1, no, 1 - LEVEL / 2) if no else 1
    return Estimate(100 * yes / len(outcomes), 100 * low, 100 * high)
