"""What every replication shows: its claims, the choices that the paper leaves open, and a map."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any, Generic, TypeVar

import pandas as pd

from optifeat.replications.verdicts import NOT_COMPARABLE, OUTCOMES, RULE, Estimate, verdict
from optifeat.report.document import BLANK, Callout, Number, ReportTable, Text, Value
from optifeat.wording import counted, listed

# An arm says which of a study's methods, classifiers and data sets stand for the paper's.
Arm = TypeVar("Arm")


@dataclass(frozen=True)
class Claim(Generic[Arm]):
    """The paper says that the `quantity` lies between `above` and `below`.

    `inputs` names what the claim takes from an arm. A choice that changes those is tried on it.
    """

    text: str
    quantity: str
    measure: Callable[[Arm], Estimate | None]
    inputs: Callable[[Arm], object]
    published: float = math.nan
    above: float = -math.inf
    below: float = math.inf
    is_comparable: bool = True

    def outcome(self, arm: Arm) -> Text:
        return verdict(self.measure(arm) if self.is_comparable else None, self.above, self.below)

    @property
    def condition(self) -> str:
        limit = f"above {self.above:g}" if self.below == math.inf else f"below {self.below:g}"
        return f"{self.quantity} is {limit}."


@dataclass(frozen=True)
class Choice(Generic[Arm]):
    """Something that the paper leaves open. With no `arm`, the other choice was not run."""

    topic: str
    ours: str
    other: str
    arm: Arm | None = None


@dataclass(frozen=True)
class Judgement(Generic[Arm]):
    paper: str
    claims: Sequence[Claim[Arm]]
    choices: Sequence[Choice[Arm]]
    as_published: Arm
    default: Arm

    def headline(self, findings: Sequence[str] = ()) -> Callout:
        outcomes = [claim.outcome(self.as_published) for claim in self.claims]
        counts = ", ".join(f"{outcomes.count(one)} {one}" for one in OUTCOMES)
        lines = list(filter(None, findings))
        if shaky := [str(n) for n, claim in self._numbered if any(self._changes(claim).values())]:
            lines.insert(
                0,
                "Where the paper is silent, another reasonable choice changes the outcome of "
                f"{counted(len(shaky), 'claim')}: {listed(shaky, most=len(shaky))}.",
            )
        return Callout("answer", f"The paper's {len(outcomes)} claims: {counts}.", lines)

    def claims_table(self) -> ReportTable:
        rows: list[list[Value]] = [
            [
                f"{number}. {claim.text}",
                claim.outcome(self.as_published),
                claim.condition,
                Number(claim.published),
                shown(claim.measure(self.as_published)),
                shown(claim.measure(self.default)),
                self._survival(claim),
            ]
            for number, claim in self._numbered
        ]
        columns = ["The paper's claim", "Outcome", "True if", "Published figure", "As published"]
        columns += ["Our default", "Other choices"]
        caption = (
            f"{RULE} Intervals over splits say what a repeat on the same table would find. They "
            "are too narrow for a claim about other rows."
        )
        return ReportTable(f"{self.paper}-claims", "The claims", caption, columns, rows)

    def choices_table(self) -> ReportTable:
        changes = [(number, self._changes(claim)) for number, claim in self._numbered]
        rows: list[list[Value]] = []
        for choice in self.choices:
            tried = {number: own[choice] for number, own in changes if choice in own}
            changed = "; ".join(f"{number}: {one}" for number, one in tried.items() if one)
            effect = (changed or "none") if tried else BLANK
            rows.append([choice.topic, choice.ours, choice.other, Number(len(tried), 0), effect])
        columns = ["Left open", "Our choice", "Another", "Claims retried", "Outcomes that change"]
        caption = (
            "Each row changes one choice of the as-published arm, and judges the claims again."
        )
        title = "Where the paper is silent"
        return ReportTable(f"{self.paper}-choices", title, caption, columns, rows)

    @property
    def _numbered(self) -> list[tuple[int, Claim[Arm]]]:
        return list(enumerate(self.claims, start=1))

    def _changes(self, claim: Claim[Arm]) -> dict[Choice[Arm], Text | None]:
        """Return, for each choice that bears on the claim, the outcome if it is another."""
        ours, outcome = claim.inputs(self.as_published), claim.outcome(self.as_published)
        if outcome == NOT_COMPARABLE:
            return {}
        return {
            choice: other if (other := claim.outcome(choice.arm)) != outcome else None
            for choice in self.choices
            if choice.arm is not None and claim.inputs(choice.arm) != ours
        }

    def _survival(self, claim: Claim[Arm]) -> str:
        changes = list(self._changes(claim).values())
        return f"the same under {changes.count(None)} of {len(changes)}" if changes else BLANK


def on_the_side_of(published: float) -> dict[str, Any]:
    """Return the range of a claim that a difference has the sign of the published one."""
    return {"above" if published > 0 else "below": 0}


def shown(found: Estimate | None, signed: bool = False) -> Number:
    if found is None:
        return Number(math.nan)
    return Number(found.value, signed=signed, interval=(found.low, found.high))


def read_table(package: str, name: str) -> pd.DataFrame:
    """Read a CSV file of a paper's package. Lines from # on are comments."""
    with resources.files(package).joinpath(name).open(encoding="utf-8") as text:
        return pd.read_csv(text, comment="#")


def contents_table(paper: str, package: str) -> ReportTable:
    contents = read_table(package, "contents.csv").fillna("")
    caption = (
        "Every section, table and figure of the paper. A name that starts with test_ checks the "
        "statement by numbers, in the source's tests folder."
    )
    title = "The paper, part by part"
    rows = contents.to_numpy().tolist()
    return ReportTable(f"{paper}-contents", title, caption, list(contents.columns), rows)
