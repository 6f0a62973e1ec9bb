"""Agarwal and Roth's features for logistic regression (section 4.1), and their extensions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optifeat.replications.agarwal_roth.arms import (
    AS_PUBLISHED,
    DEFAULT,
    FEATURE_DEPARTURES,
    Arm,
    fits_of,
    published,
)
from optifeat.replications.agarwal_roth.drawings import (
    draw_coefficients,
    draw_kernels,
    draw_line_problems,
)
from optifeat.replications.claims import Claim, Measurement, largest_of, mean_of, share_of, table_of
from optifeat.report.document import (
    Bullets,
    Element,
    Number,
    ReportFigure,
    ReportTable,
    Value,
)

_PROBLEMS = {"lines": "Horizontal or vertical", "diagonals": "NW-SE or NE-SW"}
# Each term's literals, as signed variable numbers.
_TERMS = {"x1 and x2 and not x3": {1, 2, -3}, "x4 and not x5": {4, -5}}
_POOR, _NEAR_PERFECT = 90, 2  # per cent: an accuracy, and an error
# By problem and features: the name of a column, and the key of the paper's figure.
_ERRORS = {
    ("lines", "raw"): ("Horizontal or vertical: pixels", None),
    ("lines", "learned"): ("Horizontal or vertical: one kernel", None),
    ("diagonals", "raw"): ("Diagonals: pixels", None),
    ("diagonals", "learned"): ("Diagonals: one kernel", None),
    ("dnf", "raw"): ("DNF: bits", ("dnf", "raw", "full")),
    ("dnf", "tanh2"): ("DNF: 2 units", ("dnf", "tanh", "2")),
    ("dnf", "tanh5"): ("DNF: 5 units", ("dnf", "tanh", "5")),
}


def claims(fits: dict[str, Any]) -> list[Claim[Arm]]:
    def on_pixels(arm: Arm) -> Measurement | None:
        return largest_of([100 - _errors(fits, arm, problem, "raw") for problem in _PROBLEMS])

    def with_kernel(problem: str, arm: Arm) -> Measurement | None:
        return mean_of(_errors(fits, arm, problem, "learned"))

    def of_images(arm: Arm) -> str:
        return arm.fits

    def of_bits(arm: Arm) -> str:
        return AS_PUBLISHED.fits if arm.fits == "noisier" else arm.fits

    def typical(text: str, where: str, key: str, holds: Callable[[Any, Arm], bool]) -> Claim[Arm]:
        def share(arm: Arm) -> Measurement | None:
            draws = fits_of(fits, arm).get("dnf", [])
            return share_of([bool(holds(one[key], arm)) for one in draws])

        def inputs(arm: Arm) -> object:
            return of_bits(arm), holds is _only_two_matter and arm.small_weight

        return Claim(text, f"The share of draws, in per cent, {where}", share, inputs, above=50)

    return [
        Claim(
            "Logistic regression on the pixels of line images is poor (Figure 1).",
            "Its accuracy on the easier problem, in per cent,",
            on_pixels,
            of_images,
            below=_POOR,
        ),
        *(
            Claim(
                f"{title} lines: one learned kernel is near perfect (Figure 1).",
                "Its mean error, in per cent,",
                partial(with_kernel, problem),
                of_images,
                below=_NEAR_PERFECT,
            )
            for problem, title in _PROBLEMS.items()
        ),
        Claim(
            "Logistic regression on the bits does not solve the DNF problem (Figure 2).",
            "Its mean error, in per cent,",
            lambda arm: mean_of(_errors(fits, arm, "dnf", "raw")),
            of_bits,
            published()["dnf", "raw", "full"],
            above=_NEAR_PERFECT,
        ),
        typical(
            "Two tanh features typically classify the DNF problem with no error (Figure 2).",
            "with no test error",
            "tanh2",
            lambda draw, _: draw["error"] == 0,
        ),
        typical(
            "The two features typically approximate the two conjunctions (Figure 2).",
            "where each term's literals are a feature's largest coefficients",
            "tanh2",
            lambda draw, _: _match_both_terms(draw["units"]),
        ),
        typical(
            "Five features classify it with no error too (section 4.1.2).",
            "with no test error",
            "tanh5",
            lambda draw, _: draw["error"] == 0,
        ),
        typical(
            "Of the five, two are the conjunctions and three get small weights (section 4.1.2).",
            "where the two heaviest match the terms and the rest are small",
            "tanh5",
            _only_two_matter,
        ),
    ]


def elements(fits: dict[str, Any]) -> list[Element]:
    drawn = fits_of(fits, AS_PUBLISHED) or fits
    arm = "with our defaults" if drawn is fits else "as published"
    firsts = {title: drawn[name][0] for name, title in _PROBLEMS.items()}
    dnf, digits = drawn["dnf"][0], fits["digits"]
    figure_1 = ReportFigure(
        "agarwal-roth-figure-1",
        "Figure 1: line images and their kernels",
        "Two images of each class, the learned 5 x 5 kernel (red above zero, blue and dotted "
        f"below) and the test error of logistic regression, on the first draw, {arm}. The paper "
        "describes its images loosely, so the generator is our own.",
        lambda: draw_line_problems(firsts),
    )
    figure_2 = ReportFigure(
        "agarwal-roth-figure-2",
        "Figure 2: the features learned for the DNF problem",
        f"The target is ({') or ('.join(_TERMS)}). Coefficients on the first draw, {arm}, with "
        "two features and with five; grey is the bias. Each is signed so that its weight is "
        "positive.",
        lambda: draw_coefficients(dnf["tanh2"], dnf["tanh5"]),
    )
    kernels = ReportFigure(
        "agarwal-roth-digits",
        "Kernels learned on handwritten digits",
        f"Ten classes of 8 x 8 images (E. Alpaydin and C. Kaynak, as bundled with scikit-learn); "
        f"the first {digits['training_rows']} train and the other {digits['test_rows']} test. The "
        f"error is {100 * digits['raw']:.1f} % on pixels and {100 * digits['learned']:.1f} % with "
        "these kernels, on this one split. Red is above zero, and dotted blue below.",
        lambda: draw_kernels(digits["kernels"]),
    )
    beyond: list[Element] = ["Beyond the paper's experiments:", _extensions(fits), kernels]
    return [figure_1, figure_2, _errors_table(fits), _departures_table(fits), *beyond]


def _errors(fits: dict[str, Any], arm: Arm, problem: str, features: str) -> np.ndarray:
    """Return the test error on each draw, in per cent."""
    found = [draw[features] for draw in fits_of(fits, arm).get(problem, [])]
    return 100 * np.array([one["error"] if isinstance(one, dict) else one for one in found])


def _mean_and_range(errors: np.ndarray) -> Number:
    if not len(errors):
        return Number(math.nan)
    return Number(errors.mean(), interval=(errors.min(), errors.max()))


def _match_both_terms(units: list[list[float]]) -> bool:
    """A unit's bias comes first, so a coefficient's place is its variable's number."""
    ranked = [[int(k * np.sign(u[k])) for k in np.argsort(-np.abs(u)) if k] for u in units]
    return all(any(set(unit[: len(term)]) == term for unit in ranked) for term in _TERMS.values())


def _only_two_matter(draw: dict[str, Any], arm: Arm) -> bool:
    *_, third, second, first = np.argsort(draw["weights"])
    rest_are_small = draw["weights"][third] < arm.small_weight * draw["weights"][second]
    return rest_are_small and _match_both_terms([draw["units"][first], draw["units"][second]])


def _errors_table(fits: dict[str, Any]) -> ReportTable:
    rows: list[list[Value]] = [
        [
            title,
            Number(len(fits[key[0]]), 0),
            Number(published()[paper] if paper else math.nan),
            *(_mean_and_range(_errors(fits, arm, *key)) for arm in (AS_PUBLISHED, DEFAULT)),
        ]
        for key, (title, paper) in _ERRORS.items()
    ]
    caption = (
        "Test error in per cent, with 2,000 training and 1,000 test rows: the mean and range over "
        "fresh draws of the data. Our copy of the paper has lost the numbers in Figure 1."
    )
    columns = ["Problem", "Draws", "Paper", "As published", "Default"]
    return table_of(
        "agarwal-roth-logistic", "The errors of Figures 1 and 2", caption, columns, rows
    )


def _departures_table(fits: dict[str, Any]) -> ReportTable:
    learned = {key: title for key, (title, _) in _ERRORS.items() if key[1] != "raw"}
    rows: list[list[Value]] = [
        [text, *(_mean_and_range(_errors(fits, arm, *key)) for key in learned)]
        for text, arm in FEATURE_DEPARTURES.items()
    ]
    caption = "Test error in per cent, with one departure at a time: its mean and range, as above."
    title = "What each of the learned features' departures is worth"
    columns = ["Departure", *learned.values()]
    return table_of("agarwal-roth-feature-departures", title, caption, columns, rows)


def _extensions(fits: dict[str, Any]) -> Bullets:
    exact = [set(draw["conjunctions"]["terms"]) == set(_TERMS) for draw in fits["dnf"]]
    selected, tasks = fits["selection"], fits["tasks"]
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
