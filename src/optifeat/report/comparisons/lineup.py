"""One classifier's methods, beside the pipelines of other classifiers that they must beat."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property

from optifeat.report.comparisons.pairs import ByDataset, Comparison
from optifeat.report.comparisons.table import ComparisonTable, Pair, Pipeline, scopes_of
from optifeat.study.cell import dimension_order
from optifeat.study.config.presets import RAW


class Lineup:
    """The columns of a main table: a classifier's `own` pipelines, and then the `references`.

    Those are raw with each other classifier, and the methods that this classifier does not follow.
    Every column is marked against the `control`: the focus, or else the baseline.
    """

    def __init__(
        self, table: ComparisonTable, series: Mapping[Pipeline, ByDataset], baseline: Pipeline
    ):
        """`series` holds every pipeline at its ranked dimension, with scores or not."""
        self.table, self.results, self.series = table, table.results, series
        self.classifier, settings = baseline.classifier, table.results.settings
        self.own = [one for one in series if one.classifier == self.classifier]
        followed = {one.method for one in self.own} - {RAW}
        self.references = [p for p in series if p not in self.own and p.method not in followed]
        self.columns = self.own + self.references
        focus = [one for one in self.own if one.method == settings.focus]
        named = [one for one in self.columns if one.method == settings.baseline != RAW]
        self.has_focus, self.control = bool(focus), [*focus, *named, baseline][0]
        self.rivals = [one for one in self.columns if one != self.control]
        present = {name for own in series.values() for name in own}
        self.datasets = [name for name in self.results.record.datasets if name in present]
        self.scopes = scopes_of(self.datasets)
        self.scope = self.scopes[0]

    def name(self, pipeline: Pipeline) -> str:
        return pipeline.method if pipeline.classifier == self.classifier else str(pipeline)

    @property
    def left_out(self) -> list[str]:
        """The methods that have no column, for want of cells at a ranked dimension."""
        shown = {one.method for one in self.columns}
        return [method for method in self.results.record.methods if method not in shown]

    def dimensions_of(self, pipeline: Pipeline) -> list[str]:
        """Return those at which a pipeline is ranked. They may differ between data sets."""
        own = {series.key.dimension for series in self.series[pipeline].values()}
        return sorted(own, key=dimension_order)

    def against_control(self, scope: str, pipeline: Pipeline) -> Comparison:
        return self.table.get(scope, pipeline, self.control)

    def is_incomplete(self, pipeline: Pipeline) -> bool:
        """Whether a pipeline lacks a data set or a split."""
        own = self.table.series[pipeline].values()
        return len(own) < len(self.datasets) or any(series.is_incomplete for series in own)

    @cached_property
    def ranks(self) -> dict[Pipeline, float]:
        return self.table.mean_ranks(self.scope, self.columns, len(self.datasets))

    @cached_property
    def at_each_dimension(self) -> list[Pipeline]:
        """The references, and the classifier's methods, ranked or not, at all their dimensions."""
        every = self.table.pipelines
        own = [one for one in every if one.classifier == self.classifier]
        return own + [one for one in every if one._replace(dimension="") in self.references]

    @cached_property
    def control_by_dimension(self) -> dict[Pipeline, Pipeline]:
        """Pair each of those with the control at the same dimension, or else at its ranked one."""
        controls = {
            one.dimension: one
            for one in self.at_each_dimension
            if one._replace(dimension="") == self.control
        }
        return {
            one: controls.get(one.dimension, self.control)
            for one in self.at_each_dimension
            if one not in controls.values()
        }

    def add_control_family(self) -> None:
        """Claim the control's pairs, unless it is the baseline that its ranking compares."""
        if self.has_focus:
            family = self.table.family_name(f"rivals of {self.control.method}", self.classifier)
        elif self.control in self.references:
            family = self.table.family_name(f"rivals of {self.control}", self.classifier)
        else:
            return
        for scope in self.scopes:
            self.table.add_family(scope, family, [(self.control, one) for one in self.rivals])

    def add_dimensions_family(self) -> None:
        family = f"other dimensions compared with {self.name(self.control)}"
        self.table.add_family(
            self.table.scopes[0],
            self.table.family_name(family, self.classifier),
            list(self.control_by_dimension.items()),
        )


def reference_pairs(lineups: Sequence[Lineup]) -> list[Pair]:
    """Pair each classifier's methods with its references. None comes twice."""
    pairs: dict[frozenset[Pipeline], Pair] = {}
    for lineup in lineups:
        for reference, one in itertools.product(lineup.references, lineup.own):
            pairs.setdefault(frozenset((one, reference)), (one, reference))
    return list(pairs.values())


def add_reference_families(table: ComparisonTable, lineups: Sequence[Lineup]) -> None:
    across = reference_pairs(lineups)
    among = [pair for one in lineups for pair in itertools.combinations(one.references, 2)]
    for scope in lineups[0].scopes:
        table.add_family(scope, "methods compared with other classifiers", across)
        table.add_family(scope, "pairs of other classifiers", among)
