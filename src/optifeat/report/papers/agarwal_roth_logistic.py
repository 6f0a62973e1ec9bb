"""Agarwal and Roth's features for logistic regression (section 4.1), and their extensions."""

import math
from typing import Any

import numpy as np

from optifeat.report.document import Block, Bullets, Cell, Figure, Number, Section, Table
from optifeat.report.papers import agarwal_roth_drawings as drawings
from optifeat.report.papers.agarwal_roth_tables import median_and_range, published
from optifeat.report.papers.claims import AGREEMENT_RULE, Claim, agreement

_PROBLEMS = {"lines": "Horizontal or vertical", "diagonals": "NW-SE or NE-SW"}
# Each term's literals, as signed variable numbers.
_TERMS = {"x1 and x2 and not x3": {1, 2, -3}, "x4 and not x5": {4, -5}}
_POOR, _NEAR_PERFECT = 0.10, 0.02
_NEARLY_ALL = 0.95
_SMALL_WEIGHT = 0.2
_ON_NEARLY_ALL = f"on at least {100 * _NEARLY_ALL:g} % of the draws"


def claims(exhibits: dict[str, Any]) -> list[Claim]:
    two, five = ([run[key] for run in exhibits["dnf"]] for key in ("tanh2", "tanh5"))
    matching = "a unit matches a term if its largest coefficients are the term's literals"
    return [
        *(_one_kernel(title, exhibits[name]) for name, title in _PROBLEMS.items()),
        _nearly_always(
            "Two tanh features classify the DNF problem with no error (Figure 2).",
            "The test error is 0",
            [run["error"] == 0 for run in two],
        ),
        _nearly_always(
            "The two features approximate the two conjunctions (Figure 2).",
            f"Both terms are matched ({matching})",
            [_match_both_terms(run["units"]) for run in two],
        ),
        _nearly_always(
            "Five features classify it with no error too (section 4.1.2).",
            "The test error is 0",
            [run["error"] == 0 for run in five],
        ),
        _nearly_always(
            "Of the five, two are the conjunctions and three get small weights (section 4.1.2).",
            f"The two heaviest match the terms, and the rest weigh under {_SMALL_WEIGHT:g} of the "
            "second,",
            [_only_two_matter(run) for run in five],
        ),
    ]


def blocks(exhibits: dict[str, Any]) -> list[Block]:
    firsts = {title: exhibits[name][0] for name, title in _PROBLEMS.items()}
    dnf, digits = exhibits["dnf"][0], exhibits["digits"]
    figure_1 = Figure(
        "agarwal-roth-figure-1",
        "Figure 1: line images and their kernels",
        "Two images of each class, the learned 5 x 5 kernel (red above zero, blue below) and the "
        "test error of logistic regression, on the first draw. The paper describes its images "
        "loosely, so the generator is our own.",
        lambda: drawings.line_problems(firsts),
    )
    figure_2 = Figure(
        "agarwal-roth-figure-2",
        "Figure 2: the features learned for the DNF problem",
        f"The target is ({') or ('.join(_TERMS)}). Coefficients on the first draw, with two "
        "features and with five; grey is the bias. Each is signed so that its weight is positive. "
        "Our weight decay, which the paper lacks, favours copies of a useful feature.",
        lambda: drawings.coefficients(dnf["tanh2"], dnf["tanh5"]),
    )
    kernels = Figure(
        "agarwal-roth-digits",
        "Kernels learned on handwritten digits",
        f"Ten classes of 8 x 8 images (E. Alpaydin and C. Kaynak, as bundled with scikit-learn); "
        f"the first {digits['training_rows']} train and the other {digits['test_rows']} test. The "
        f"error is {100 * digits['raw']:.1f} % on pixels and {100 * digits['learned']:.1f} % with "
        "these kernels, on this one split. Red is above zero.",
        lambda: drawings.kernels(digits["kernels"]),
    )
    beyond = Section("beyond", "Beyond the paper's experiments", [_extensions(exhibits), kernels])
    return [figure_1, figure_2, _errors_table(exhibits), beyond]


def _one_kernel(title: str, runs: list[dict[str, Any]]) -> Claim:
    raw, learned = ([run[key] for run in runs] for key in ("raw", "learned"))
    return Claim(
        f"{title} lines: poor on pixels, near perfect with one learned kernel (Figure 1).",
        f"On every draw the error is over {100 * _POOR:g} % on pixels and at most "
        f"{100 * _NEAR_PERFECT:g} % with the kernel.",
        f"Over {len(runs)} draws, at least {100 * min(raw):.1f} % on pixels and at most "
        f"{100 * max(learned):.1f} % with the kernel.",
        min(raw) > _POOR and round(max(learned), 9) <= _NEAR_PERFECT,
    )


def _nearly_always(text: str, condition: str, outcomes: list[bool]) -> Claim:
    evidence = f"It holds on {sum(outcomes)} of {len(outcomes)} draws."
    holds = sum(outcomes) / len(outcomes) >= _NEARLY_ALL
    return Claim(text, f"{condition} {_ON_NEARLY_ALL}.", evidence, holds)


def _match_both_terms(units: list[list[float]]) -> bool:
    """A unit's bias comes first, so a coefficient's place is its variable's number."""
    ranked = [[int(k * np.sign(u[k])) for k in np.argsort(-np.abs(u)) if k] for u in units]
    return all(any(set(unit[: len(term)]) == term for unit in ranked) for term in _TERMS.values())


def _only_two_matter(run: dict[str, Any]) -> bool:
    *_, third, second, first = np.argsort(run["weights"])
    rest_are_small = run["weights"][third] < _SMALL_WEIGHT * run["weights"][second]
    return rest_are_small and _match_both_terms([run["units"][first], run["units"][second]])


def _errors_table(exhibits: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = []

    def add(problem: str, features: str, errors: list[float], paper: float = math.nan) -> None:
        ours = median_and_range(errors)
        outcome = agreement(paper, ours, not math.isnan(paper))
        rows.append([problem, features, Number(len(errors), 0), Number(paper), ours, outcome])

    for name, title in _PROBLEMS.items():
        add(title, "pixels", [run["raw"] for run in exhibits[name]])
        add(title, "one kernel", [run["learned"] for run in exhibits[name]])
    add("DNF", "bits", [run["raw"] for run in exhibits["dnf"]], published()["dnf", "raw", "full"])
    for width in "25":
        errors = [run[f"tanh{width}"]["error"] for run in exhibits["dnf"]]
        add("DNF", f"{width} tanh units", errors, published()["dnf", "tanh", width])
    caption = (
        "Test error in per cent, with 2,000 training and 1,000 test rows. Ours is the median over "
        f"fresh draws of the data, and its interval is their range. {AGREEMENT_RULE} Our copy of "
        "the paper has lost the numbers in Figure 1."
    )
    columns = ["Problem", "Features", "Draws", "Paper", "Ours", "Outcome"]
    return Table("agarwal-roth-logistic", "The errors of Figures 1 and 2", caption, columns, rows)


def _extensions(exhibits: dict[str, Any]) -> Bullets:
    exact = [set(run["conjunctions"]["terms"]) == set(_TERMS) for run in exhibits["dnf"]]
    selected, tasks = exhibits["selection"], exhibits["tasks"]
    mean = {way: Number(100 * float(np.mean([one[way] for one in tasks]))) for way in tasks[0]}
    wins = sum(one["shared"] < one["alone"] for one in tasks)
    return Bullets(
        [
            "Discrete features (section 6.3): a greedy search over conjunctions returns exactly "
            f"the DNF problem's two terms on {sum(exact)} of {len(exact)} draws.",
            "Selection for SVMs (section 5.2): from 200 rows, it finds both columns of an "
            f"exclusive-or among 50 irrelevant ones on {sum(selected)} of {len(selected)} draws.",
            "Shared features (section 5.3): two tanh features learned on 10 tasks of 40 rows give "
            f"a new task of 40 rows a mean test error of {mean['shared']} %, against "
            f"{mean['alone']} % when it learns its own and {mean['raw']} % on its raw columns. "
            f"Sharing beats learning alone on {wins} of {len(tasks)} draws.",
        ]
    )
