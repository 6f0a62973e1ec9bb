"""What a reader must know before trusting the answer. It stands beside the answer."""

from collections import Counter
from collections.abc import Iterator

from optifeat.report.curves import conditions_off_the_curves
from optifeat.report.document import Callout
from optifeat.report.results import CALIBRATED, Results, main_rows
from optifeat.report.sections.display import TEST_NAMES
from optifeat.stats.over_rows import FEWEST_GROUPS
from optifeat.study.cell import CLASS_AVERAGES, FAILED, TIMEOUT, UNSOUND
from optifeat.study.store.scores import read_halves
from optifeat.wording import counted, listed

_MOST_CAVEATS = 8
_FEW_ROWS_FOR_F1 = 50  # At 20, the calibrated test is above its level in simulation.


def cautions(results: Results) -> list[Callout]:
    kinds = (_about_the_data, _about_format_1, _about_pooling, _about_the_cells, _about_the_tests)
    return [callout for kind in (*kinds, _about_rare_classes) for callout in kind(results)]


def _about_the_data(results: Results) -> Iterator[Callout]:
    datasets = results.record.datasets
    caveats = [(name, caveat) for name, data in datasets.items() for caveat in data.caveats]
    lines = [
        f"{name}: " * (len(datasets) > 1) + caveat.removeprefix("Warning: ")
        for name, caveat in caveats[:_MOST_CAVEATS]
    ]
    if rest := [name for name, _ in caveats[_MOST_CAVEATS:]]:
        names = listed(list(dict.fromkeys(rest)))
        lines.append(f"The report's parts on {names} have {counted(len(rest), 'more warning')}.")
    if lines:
        yield Callout("warning", "The data may make this answer wrong.", lines)


def _about_format_1(results: Results) -> Iterator[Callout]:
    record, lines = results.record, []
    if record.cells_format > 1:
        return
    grouped = [name for name in record.datasets if record.entry(name).get("groups")]
    folded = [name for name in record.datasets if record.entry(name).get("folds")]
    if grouped:
        lines.append(f"On {listed(grouped)}, k and other choices within a fit ignored the groups.")
    if folded and results.settings.test == "conservative_z":
        lines.append(
            f"On {listed(folded)}, the conservative Z test's halves divide the given folds, and so "
            "it raises too many false alarms."
        )
    if record.format_version == 1 and results.metric in CLASS_AVERAGES:
        uneven = [
            name
            for name, data in record.datasets.items()
            if name in grouped + folded
            or data.splits == 1
            or min(data.class_sizes, default=0) * data.test_fraction < 1
        ]
        if uneven:
            lines.append(
                f"On {listed(uneven)}, {results.scale.name} is wrong wherever a split lacks a "
                "class, and this folder lacks the stored cells that would put it right."
            )
    if lines:
        yield Callout(
            "warning", "An earlier optifeat made these scores: run the study again.", lines
        )


def _about_pooling(results: Results) -> Iterator[Callout]:
    pooling, title = results.record.pooling, results.scale.title
    datasets = results.record.datasets
    lopsided = [n for n, one in pooling.items() if one.splits_of_one_class > datasets[n].splits / 2]
    if lopsided and results.metric != "roc_auc":
        line = (
            "Most splits test a single class, which makes that class rarer in training. Where the "
            "columns say little, a classifier then does worse than chance. Larger folds avoid this."
        )
        yield Callout("warning", f"Scores may be pessimistic on {listed(lopsided)}.", [line])
    if results.metric not in CLASS_AVERAGES:
        return
    untested = {name: one.untested_classes for name, one in pooling.items() if one.untested_classes}
    if untested:
        lines = [
            f"No test row of {name} has the class {listed(list(map(repr, classes)), 'or')}."
            for name, classes in untested.items()
        ]
        advice = "Split the rows so that every class is tested, as k_fold does, or report accuracy."
        yield Callout(
            "warning", f"{title} is undefined on {listed(list(untested))}.", [*lines, advice]
        )
    if pooled := [name for name in pooling if name not in untested]:
        line = "Some splits lack a class, so it comes from the predictions of each whole repeat."
        yield Callout("note", f"{title} is pooled on {listed(pooled)}.", [line])
    across = [name for name in pooled if pooling[name].auc_across_splits]
    if across and results.metric == "roc_auc":
        line = (
            "Some splits lack a class, so rows that were scored by different fits are ranked "
            "together. Holding out a class's rows makes it rarer in training, which "
            "lowers their scores. Fewer, larger folds avoid this."
        )
        yield Callout("warning", f"ROC AUC may be biased low on {listed(across)}.", [line])


def _about_the_cells(results: Results) -> Iterator[Callout]:
    if lines := results.record.merge_warnings:
        yield Callout("warning", "This study was merged from runs that differ.", lines)
    if left := results.record.cells_left:
        done = len(results.every_cell)
        line = f"{done:,} of its {done + left:,} cells are done, so every number may still change."
        yield Callout("warning", "This study is partial.", [line])
    status = results.every_cell["status"]
    failed, timed_out = int((status == FAILED).sum()), int((status == TIMEOUT).sum())
    if failed or timed_out:
        methods = list(results.every_cell["method"][status.isin(UNSOUND)].unique())
        title = f"{counted(failed, 'cell')} failed and {timed_out:,} timed out."
        line = f"They belong to {listed(methods)}. The report lists the reasons under Failures."
        yield Callout("warning", title, [line])
    if len(others := conditions_off_the_curves(results.every_cell)):
        title = f"The ranks, tests and curves leave out {counted(len(others), 'cell')}."
        places = listed([place.replace(", ", " with ") for place in others.unique()])
        line = f"They are those at {places}. scores.csv has their scores."
        yield Callout("note", title, [line])
    lines = list(results.record.warnings)
    ungrouped = results.every_cell["method"][
        results.every_cell["warning"].str.contains("respect (?:groups|order)")
    ]
    if len(ungrouped):
        lines.append(
            f"Some fits under {listed(list(ungrouped.unique()))} could not respect groups or "
            "order. The report's table of warnings says why."
        )
    if lines:
        yield Callout("warning", "The comparison may be unfair.", lines)


def _about_the_tests(results: Results) -> Iterator[Callout]:
    digests = Counter(data.digest for data in results.record.datasets.values() if data.digest)
    if duplicates := [
        name for name, one in results.record.datasets.items() if digests[one.digest] > 1
    ]:
        line = (
            f"Ranks and tests across data sets count each of {listed(duplicates)} as independent, "
            "and so look surer than they are."
        )
        yield Callout("warning", "The same table appears under several names.", [line])
    if related := results.family_of:
        n_units = len(results.record.datasets) - len(related) + len(set(related.values()))
        title = f"The {len(results.record.datasets)} data sets count as {n_units} in tests."
        line = (
            "Sets of one family share a source, so gains, intervals and tests across data sets "
            "take each family's mean. Mean scores, ranks, wins and losses count every set."
        )
        yield Callout("note", title, [line])
    halves = main_rows(read_halves(results.layout))
    if len(lost := halves[halves["status"].isin(UNSOUND)]):
        title = f"The conservative Z test lacks fits of {listed(list(lost['method'].unique()))}."
        line = (
            f"{len(lost):,} fits on halves of the rows failed. The first: {lost['reason'].iloc[0]}"
        )
        yield Callout("warning", title, [line])
    yield from _about_stand_ins(results)
    if results.settings.test == "paired_t":
        line = "It takes overlapping splits as independent, and so raises many false alarms."
        yield Callout("warning", "The marks come from the plain paired t-test.", [line])


def _about_stand_ins(results: Results) -> Iterator[Callout]:
    asked = results.settings.test
    repeated = {name: data for name, data in results.record.datasets.items() if data.splits > 1}
    if ordered := [name for name in repeated if results.test_on(name) != asked]:
        title = f"On {listed(ordered)}, {TEST_NAMES[results.test_on(ordered[0])]} stands in."
        line = f"With `order`, {TEST_NAMES[asked]} is not valid: a period's rows are alike."
        yield Callout("note", title, [line])
    few = [name for name, data in repeated.items() if 0 < data.groups < FEWEST_GROUPS]
    if few and asked == CALIBRATED:
        line = f"No test keeps its level on fewer than {FEWEST_GROUPS} groups or given folds."
        yield Callout("warning", f"No test is made on {listed(few)}.", [line])


def _about_rare_classes(results: Results) -> Iterator[Callout]:
    rare = [
        name
        for name, data in results.record.datasets.items()
        if results.test_on(name) == CALIBRATED
        and min(data.class_sizes, default=0) < _FEW_ROWS_FOR_F1
    ]
    if rare and results.metric == "f1_macro":
        line = (
            f"A class has under {_FEW_ROWS_FOR_F1} rows, so the test may raise a few more false "
            "alarms than its level, and intervals may be too narrow. Balanced accuracy is safe."
        )
        yield Callout("warning", f"Macro F1 is hard to test on {listed(rare)}.", [line])
