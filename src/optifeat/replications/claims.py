"""What every replication shows: its claims, and the one rule by which they are judged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from optifeat.report.document import BLANK, Callout, Label, Number, ReportTable, Row
from optifeat.wording import counted, listed, sentences

LEVEL = 0.10
REPRODUCED, CONTRADICTED = Label("reproduced", tone="good"), Label("contradicted", tone="bad")
DEPENDS, INCONCLUSIVE = Label("depends on a choice"), Label("inconclusive")
NOT_COMPARABLE = Label("not comparable", tone="muted")
# One reading alone settles no claim, so its outcome has other words.
_UNDER_ONE_READING = {REPRODUCED: "holds", CONTRADICTED: "fails", INCONCLUSIVE: "is left open"}
# A gap that passes the published one by more points than this is another effect, and no match.
_MOST_EXCESS = 5
_ROUNDING = 9  # decimals
_RULE = (
    "Each claim names a quantity, and the range in which it is true. We repeat the experiment as "
    "published, on random splits or fresh draws of generated data, and take the quantity's "
    f"{100 * (1 - LEVEL):g} % interval. A claim is reproduced if all of the interval lies in the "
    "range. It is contradicted only if none of it does under every reading of the paper that we "
    "tried. If it fails under our reading but not under another, or holds only under another, it "
    "depends on a choice that the paper leaves open. It is not comparable if we lack the paper's "
    "data. Intervals over splits say what a repeat on the same table would find, and are too "
    "narrow for a claim about other rows."
)

# An arm says which of a study's methods, classifiers and data sets stand for the paper's.
Arm = TypeVar("Arm")


class Measurement(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Claim(Generic[Arm]):
    """The paper says that the `quantity` lies strictly between `above` and `below`.

    `inputs` names what the claim takes from an arm. A reading that changes those is tried on it.
    """

    text: str
    quantity: str
    measure: Callable[[Arm], Measurement | None]
    inputs: Callable[[Arm], object]
    published: float = math.nan
    above: float = -math.inf
    below: float = math.inf
    is_comparable: bool = True
    # What we had to invent for it. A failure could then be ours, and so contradicts nothing.
    reconstructs: str = ""

    def under(self, arm: Arm) -> Label:
        """Return the outcome under one reading alone."""
        if not self.is_comparable or (found := self.measure(arm)) is None:
            return NOT_COMPARABLE
        low, high = round(found.low, _ROUNDING), round(found.high, _ROUNDING)
        if self.above < low and high < self.below:
            return REPRODUCED
        return CONTRADICTED if high <= self.above or self.below <= low else INCONCLUSIVE

    @property
    def condition(self) -> str:
        limits = (("above", self.above), ("below", self.below))
        words = [f"{side} {limit:.3g}" for side, limit in limits if math.isfinite(limit)]
        return f"{self.quantity} is {' and '.join(words).replace('-', chr(0x2212))}."


@dataclass(frozen=True)
class Reading(Generic[Arm]):
    """Another choice where the paper is silent. With no `arm`, it was not run."""

    topic: str
    ours: str
    other: str
    arm: Arm | None = None


class Judgement(Generic[Arm]):
    """`outcomes` has each claim's, and `choices` the topics on which it depends, if it does."""

    def __init__(
        self,
        paper: str,
        claims: Sequence[Claim[Arm]],
        readings: Sequence[Reading[Arm]],
        as_published: Arm,
        default: Arm,
    ):
        self._paper, self._claims, self._readings = paper, claims, readings
        self._as_published, self._default = as_published, default
        self._ours = [claim.under(as_published) for claim in claims]
        self._others = list(map(self._under_other_readings, claims))
        judged = list(map(self._judged, claims, self._ours, self._others))
        self.outcomes = [outcome for outcome, _ in judged]
        self.choices = [topics for _, topics in judged]

    def headline(self, findings: Sequence[str] = ()) -> Callout:
        counts = [
            f"{count} {str(one).replace('depends', 'depend' + 's' * (count == 1))}"
            for one in (REPRODUCED, DEPENDS, CONTRADICTED, INCONCLUSIVE, NOT_COMPARABLE)
            if (count := self.outcomes.count(one)) or one == CONTRADICTED
        ]
        title = f"The paper's {len(self.outcomes)} claims: {listed(counts)}."
        return Callout(title, list(filter(None, findings)))

    def claims_table(self) -> ReportTable:
        rows: list[Row] = []
        for index, claim in enumerate(self._claims):
            others = list(self._others[index].values())
            counts = [
                f"{word} under {count}"
                for outcome, word in _UNDER_ONE_READING.items()
                if (count := others.count(outcome))
            ]
            held = f"Of {counted(len(others), 'other reading')}, it {listed(counts)}."
            choices = "; ".join(self.choices[index])
            row: Row = {
                "The paper's claim": f"{index + 1}. {claim.text}",
                "Outcome": self.outcomes[index],
                "The choice": sentences(choices and f"{choices}.", held * bool(others)) or BLANK,
                "True if": claim.condition,
                "Paper": Number(claim.published),
                "As published": shown(claim.measure(self._as_published)),
                "Our default": shown(claim.measure(self._default)),
            }
            rows.append(row)
        return ReportTable(f"{self._paper}-claims", "The claims", _RULE, rows)

    def readings_table(self) -> ReportTable:
        rows: list[Row] = []
        for reading in self._readings:
            tried = {n: own[reading] for n, own in enumerate(self._others) if reading in own}
            changed = [
                f"{n + 1} {_UNDER_ONE_READING[one]}"
                for n, one in tried.items()
                if one != self._ours[n]
            ]
            row: Row = {
                "Left open": reading.topic,
                "Our choice": reading.ours,
                "Another": reading.other,
                "Claims retried": Number(len(tried), 0),
                "Claims that change": ("; ".join(changed) or "none") if tried else BLANK,
            }
            rows.append(row)
        caption = "Each row changes one choice of ours, and says how claims fare under that alone."
        return ReportTable(f"{self._paper}-choices", "Where the paper is silent", caption, rows)

    def _under_other_readings(self, claim: Claim[Arm]) -> dict[Reading[Arm], Label]:
        ours = claim.inputs(self._as_published)
        arms = {one: one.arm for one in self._readings if one.arm is not None}
        found = {one: claim.under(arm) for one, arm in arms.items() if claim.inputs(arm) != ours}
        return {one: outcome for one, outcome in found.items() if outcome != NOT_COMPARABLE}

    @staticmethod
    def _judged(
        claim: Claim[Arm], ours: Label, others: dict[Reading[Arm], Label]
    ) -> tuple[Label, list[str]]:
        def topics(outcome: Label) -> list[str]:
            return [reading.topic for reading, one in others.items() if one == outcome]

        if ours == CONTRADICTED:
            found = (topics(REPRODUCED) or topics(INCONCLUSIVE)) + [claim.reconstructs]
        else:
            found = topics(REPRODUCED) * (ours == INCONCLUSIVE)
        choices = list(dict.fromkeys(filter(None, found)))
        return DEPENDS if choices else ours, choices


def like_the_published(gap: float) -> dict[str, Any]:
    """Return the range of a claim that a gap has the sign of the published one."""
    ends = sorted((0, gap + math.copysign(_MOST_EXCESS, gap)))
    return dict(zip(("above", "below"), ends, strict=True))


def mean_of(repeats: ArrayLike | None, level: float = LEVEL) -> Measurement | None:
    """Return the mean, with Student's interval. Any missing repeat leaves none."""
    values = np.asarray(repeats, dtype=float)
    if values.size < 2 or np.isnan(values).any():
        return None
    error = values.std(ddof=1) / math.sqrt(len(values))
    mean, reach = float(values.mean()), special.stdtrit(len(values) - 1, 1 - level / 2) * error
    return Measurement(mean, mean - reach, mean + reach)


def largest_of(cases: Sequence[ArrayLike | None]) -> Measurement | None:
    """Return the largest of several means. Their intervals hold all at once (Bonferroni)."""
    found = [one for case in cases if (one := mean_of(case, LEVEL / len(cases)))]
    return Measurement(*np.max(found, axis=0)) if found and len(found) == len(cases) else None


def best_on_other_repeats(cases: ArrayLike) -> NDArray:
    """Return on each repeat the value of the case that is best on the other half of them.

    `cases` is shaped (cases, repeats). Unlike the best of them all, this is zero on mere noise.
    """
    values = np.asarray(cases, dtype=float)
    is_odd = np.arange(values.shape[1]) % 2 == 1
    odd, even = (values[values[:, half].mean(axis=1).argmax()] for half in (~is_odd, is_odd))
    return np.where(is_odd, odd, even)


def share_of(outcomes: Sequence[bool]) -> Measurement | None:
    """Return the share that are true, in per cent, with Clopper and Pearson's interval."""
    if not outcomes:
        return None
    yes, no = sum(outcomes), len(outcomes) - sum(outcomes)
    low = special.betaincinv(yes, no + 1, LEVEL / 2) if yes else 0
    high = special.betaincinv(yes + 1, no, 1 - LEVEL / 2) if no else 1
    return Measurement(100 * yes / len(outcomes), 100 * low, 100 * high)


def shown(found: Measurement | None, signed: bool = False) -> Number:
    if found is None:
        return Number(math.nan)
    return Number(found.value, signed=signed, interval=(found.low, found.high))


def table_of(
    name: str, title: str, caption: str, columns: list[str], rows: Sequence
) -> ReportTable:
    """Make a table from rows that list their values in the order of `columns`."""
    return ReportTable(name, title, caption, [dict(zip(columns, row, strict=True)) for row in rows])


def read_table(package: str, name: str) -> pd.DataFrame:
    """Read a CSV file of a paper's package. Lines from # on are comments."""
    with resources.files(package).joinpath(name).open(encoding="utf-8") as text:
        return pd.read_csv(text, comment="#")


def contents_table(paper: str, package: str) -> ReportTable:
    rows = read_table(package, "contents.csv").fillna("").to_dict("records")
    caption = (
        "Every section, table and figure of the paper. A name that starts with test_ checks the "
        "statement by numbers, in the source's tests folder."
    )
    return ReportTable(f"{paper}-contents", "The paper, part by part", caption, rows)
