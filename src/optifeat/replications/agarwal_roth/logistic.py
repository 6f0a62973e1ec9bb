"""Agarwal and Roth's features for logistic regression (section 4.1), and their extensions."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optifeat.replications.agarwal_roth.comparisons import published
from optifeat.replications.agarwal_roth.tables import median_and_range
from optifeat.replications.claims import AGREEMENT_RULE, Claim, agreement
from optifeat.report.document import (
    Bullets,
    Element,
    Number,
    ReportFigure,
    ReportTable,
    Section,
    Value,
)
from optifeat.report.figures.palette import COLOURS
from optifeat.report.figures.style import SOFT, em, figure_width, new_figure, panels_across

_PROBLEMS = {"lines": "Horizontal or vertical", "diagonals": "NW-SE or NE-SW"}
# Each term's literals, as signed variable numbers.
_TERMS = {"x1 and x2 and not x3": {1, 2, -3}, "x4 and not x5": {4, -5}}
_POOR, _NEAR_PERFECT = 0.10, 0.02
_NEARLY_ALL = 0.95
_SMALL_WEIGHT = 0.2
_ON_NEARLY_ALL = f"on at least {100 * _NEARLY_ALL:g} % of the draws"


def claims(fits: dict[str, Any]) -> list[Claim]:
    two, five = ([draw[key] for draw in fits["dnf"]] for key in ("tanh2", "tanh5"))
    matching = "a unit matches a term if its largest coefficients are the term's literals"
    return [
        *(_one_kernel(title, fits[name]) for name, title in _PROBLEMS.items()),
        _nearly_always(
            "Two tanh features classify the DNF problem with no error (Figure 2).",
            "The test error is 0",
            [draw["error"] == 0 for draw in two],
        ),
        _nearly_always(
            "The two features approximate the two conjunctions (Figure 2).",
            f"Both terms are matched ({matching})",
            [_match_both_terms(draw["units"]) for draw in two],
        ),
        _nearly_always(
            "Five features classify it with no error too (section 4.1.2).",
            "The test error is 0",
            [draw["error"] == 0 for draw in five],
        ),
        _nearly_always(
            "Of the five, two are the conjunctions and three get small weights (section 4.1.2).",
            f"The two heaviest match the terms, and the rest weigh under {_SMALL_WEIGHT:g} of the "
            "second,",
            [_only_two_matter(draw) for draw in five],
        ),
    ]


def elements(fits: dict[str, Any]) -> list[Element]:
    firsts = {title: fits[name][0] for name, title in _PROBLEMS.items()}
    dnf, digits = fits["dnf"][0], fits["digits"]
    figure_1 = ReportFigure(
        "agarwal-roth-figure-1",
        "Figure 1: line images and their kernels",
        "Two images of each class, the learned 5 x 5 kernel (red above zero, blue and dotted "
        "below) and the test error of logistic regression, on the first draw. The paper describes "
        "its images loosely, so the generator is our own.",
        lambda: _draw_line_problems(firsts),
    )
    figure_2 = ReportFigure(
        "agarwal-roth-figure-2",
        "Figure 2: the features learned for the DNF problem",
        f"The target is ({') or ('.join(_TERMS)}). Coefficients on the first draw, with two "
        "features and with five; grey is the bias. Each is signed so that its weight is positive. "
        "Our weight decay, which the paper lacks, favours copies of a useful feature.",
        lambda: _draw_coefficients(dnf["tanh2"], dnf["tanh5"]),
    )
    kernels = ReportFigure(
        "agarwal-roth-digits",
        "Kernels learned on handwritten digits",
        f"Ten classes of 8 x 8 images (E. Alpaydin and C. Kaynak, as bundled with scikit-learn); "
        f"the first {digits['training_rows']} train and the other {digits['test_rows']} test. The "
        f"error is {100 * digits['raw']:.1f} % on pixels and {100 * digits['learned']:.1f} % with "
        "these kernels, on this one split. Red is above zero, and dotted blue below.",
        lambda: _draw_kernels(digits["kernels"]),
    )
    beyond = Section("beyond", "Beyond the paper's experiments", [_extensions(fits), kernels])
    return [figure_1, figure_2, _errors_table(fits), beyond]


def _one_kernel(title: str, draws: list[dict[str, Any]]) -> Claim:
    raw, learned = ([draw[key] for draw in draws] for key in ("raw", "learned"))
    return Claim(
        f"{title} lines: poor on pixels, near perfect with one learned kernel (Figure 1).",
        f"On every draw the error is over {100 * _POOR:g} % on pixels and at most "
        f"{100 * _NEAR_PERFECT:g} % with the kernel.",
        f"Over {len(draws)} draws, at least {100 * min(raw):.1f} % on pixels and at most "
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


def _only_two_matter(draw: dict[str, Any]) -> bool:
    *_, third, second, first = np.argsort(draw["weights"])
    rest_are_small = draw["weights"][third] < _SMALL_WEIGHT * draw["weights"][second]
    return rest_are_small and _match_both_terms([draw["units"][first], draw["units"][second]])


def _errors_table(fits: dict[str, Any]) -> ReportTable:
    rows: list[list[Value]] = []

    def add(problem: str, features: str, errors: list[float], paper: float = math.nan) -> None:
        ours = median_and_range(errors)
        outcome = agreement(paper, ours, not math.isnan(paper))
        rows.append([problem, features, Number(len(errors), 0), Number(paper), ours, outcome])

    for name, title in _PROBLEMS.items():
        add(title, "pixels", [draw["raw"] for draw in fits[name]])
        add(title, "one kernel", [draw["learned"] for draw in fits[name]])
    add("DNF", "bits", [draw["raw"] for draw in fits["dnf"]], published()["dnf", "raw", "full"])
    for width in "25":
        errors = [draw[f"tanh{width}"]["error"] for draw in fits["dnf"]]
        add("DNF", f"{width} tanh units", errors, published()["dnf", "tanh", width])
    caption = (
        "Test error in per cent, with 2,000 training and 1,000 test rows. Ours is the median over "
        f"fresh draws of the data, and its interval is their range. {AGREEMENT_RULE} Our copy of "
        "the paper has lost the numbers in Figure 1."
    )
    columns = ["Problem", "Features", "Draws", "Paper", "Ours", "Outcome"]
    return ReportTable(
        "agarwal-roth-logistic", "The errors of Figures 1 and 2", caption, columns, rows
    )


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


def _draw_line_problems(draws: dict[str, dict[str, Any]]) -> Figure:
    is_wide = panels_across(8, 7) == 7
    mosaic, across = ("abcdkee", 7) if is_wide else ("abcd;kkee", 4)
    row_height = figure_width() / across + 1.5 * em()
    figure = new_figure(len(draws) * row_height * (1 if is_wide else 2))
    parts = figure.subfigures(len(draws), squeeze=False).flat
    for (title, draw), part in zip(draws.items(), parts, strict=True):
        *panels, kernel, errors = map(part.subplot_mosaic(mosaic).__getitem__, "abcdke")
        names = np.repeat(title.split(" or "), 2)
        for axes, image, name in zip(panels, draw["samples"], names, strict=True):
            axes.imshow(image, cmap="gray", vmin=-0.2, vmax=1)
            axes.set_title(name[0].upper() + name[1:])
            axes.set_axis_off()
        _draw_kernel(kernel, draw["kernels"][0], "Learned kernel")
        shown = [100 * draw["learned"], 100 * draw["raw"]]
        bars = errors.barh(["kernel", "pixels"], shown, 0.6, color=[COLOURS[0], SOFT])
        errors.bar_label(bars, fmt="%.1f", padding=3)
        errors.set(title="Test error (%)", xticks=[])
        errors.set_xlim(0, 130 * max(one["raw"] for one in draws.values()))
        errors.grid(False)
    return figure


def _draw_kernels(weights: list[Any]) -> Figure:
    across = panels_across(6, len(weights))
    down = math.ceil(len(weights) / across)
    figure = new_figure(down * (min(figure_width() / across, 1.25) + 2.5 * em()))
    for number, kernel in enumerate(weights, start=1):
        _draw_kernel(figure.add_subplot(down, across, number), kernel, f"Kernel {number}")
    return figure


def _draw_coefficients(*draws: dict[str, Any]) -> Figure:
    """Draw a group of panels for each draw, its heaviest unit first."""
    counts = [len(draw["units"]) for draw in draws]
    downs = [math.ceil(count / panels_across(10, count)) for count in counts]
    heights = [em() * (10 * down + 4.5) for down in downs]
    figure = new_figure(sum(heights))
    parts = figure.subfigures(len(draws), height_ratios=heights, squeeze=False).flat
    for part, draw, count, down in zip(parts, draws, counts, downs, strict=True):
        across = panels_across(10, count)
        panels = part.subplots(down, across, sharey=True, squeeze=False).ravel()
        for axes, unit in zip(panels, np.argsort(draw["weights"])[::-1], strict=False):
            bias, *slopes = draw["units"][unit]
            axes.bar(0, bias, color="#aab2bc", linewidth=0)
            axes.bar(range(1, len(slopes) + 1), slopes, color=COLOURS[0], linewidth=0)
            axes.axhline(0, color=SOFT, linewidth=0.6)
            axes.set_title(f"Weight {draw['weights'][unit]:.1f}")
            is_wide = figure_width() / across > 25 * em()
            axes.set_xticks([1, 2, 3, 4, 5, 10, 15, 20, 25] if is_wide else [1, 5, 15, 25])
            axes.grid(False, axis="x")
        for unused in panels[count:]:
            unused.remove()
        part.supxlabel("Variable")
        part.supylabel(f"{count} features: coefficient")
    return figure


def _draw_kernel(axes: Axes, weights: list[list[float]], title: str) -> None:
    reach = np.abs(weights).max()
    axes.imshow(weights, cmap="RdBu_r", vmin=-reach, vmax=reach)
    # In grey, red and blue look alike.
    rows, columns = np.nonzero(np.array(weights) < 0)
    axes.plot(columns, rows, ".", color="white", markeredgecolor="black", mew=0.4, ms=4)
    axes.set_title(title)
    axes.set_axis_off()
