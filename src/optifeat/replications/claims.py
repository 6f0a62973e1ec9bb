"""What every replication has: published numbers beside ours, and claims judged by rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import pandas as pd

from optifeat.report.document import Callout, Element, Number, ReportTable, Text, Value

_OUTCOMES = {
    True: Text("reproduced", tone="good"),
    False: Text("not reproduced", tone="bad"),
    None: Text("not comparable", tone="muted"),
}
AGREEMENT_RULE = "A published number counts as reproduced if it lies within our interval."
NOT_RUN = "The study has no scores for this."


@dataclass(frozen=True)
class Claim:
    """`holds` is computed by `rule`. It is None where our run cannot be set beside the paper's."""

    text: str
    rule: str
    evidence: str
    holds: bool | None


def read_published(package: str) -> pd.DataFrame:
    """Read a paper's published.csv. Lines from # on are comments."""
    with resources.files(package).joinpath("published.csv").open(encoding="utf-8") as text:
        return pd.read_csv(text, comment="#")


def agreement(published: float, ours: Value, comparable: bool = True) -> Text:
    """Judge a published number by AGREEMENT_RULE, in the units that `ours` is shown in."""
    if not comparable or not isinstance(ours, Number) or ours.interval is None:
        return _OUTCOMES[None]
    return _OUTCOMES[bool(ours.interval[0] <= published <= ours.interval[1])]


def tally(outcomes: Sequence[Value]) -> str:
    """Return a phrase such as "3 reproduced, 1 not reproduced, 2 not comparable"."""
    counts = {outcome.text: outcomes.count(outcome) for outcome in _OUTCOMES.values()}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def opening(paper: str, claims: Sequence[Claim], findings: Sequence[str] = ()) -> list[Element]:
    """Return the count of claims, the `findings` under it, and the claims' table."""
    outcomes = [_OUTCOMES[None if claim.holds is None else bool(claim.holds)] for claim in claims]
    rows: list[list[Value]] = [
        [claim.text, outcome, claim.evidence, claim.rule]
        for claim, outcome in zip(claims, outcomes, strict=True)
    ]
    columns = ["The paper's claim", "Outcome", "What we found", "Reproduced if"]
    caption = "Each outcome is computed from this study's scores by the rule beside it."
    return [
        Callout("answer", f"The paper's {len(claims)} claims: {tally(outcomes)}.", findings),
        ReportTable(f"{paper}-claims", "The claims", caption, columns, rows),
    ]
