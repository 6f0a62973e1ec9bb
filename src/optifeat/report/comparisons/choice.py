"""Which pipeline to use on one data set, among those of every classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from optifeat.report.comparisons.pairs import BETTER, Comparison
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.comparisons.table import Pipeline
from optifeat.report.results import Results, Series
from optifeat.study.config.presets import RAW
from optifeat.study.estimators.spec import PASSTHROUGH

_ONE_STANDARD_ERROR = 0.32  # as a p-value


@dataclass(frozen=True)
class Choice:
    """If `series` has a transform, `rival` is the best with none, and the other way round."""

    ranking: Ranking
    series: Series
    candidates: list[Series]  # the best mean first
    rival: Series | None = None
    against_rival: Comparison | None = None

    @property
    def beats_guess(self) -> bool:
        key = self.series.key
        one = self.ranking.against_guess[key.dataset].get(key.method)
        return one is None or (one.mark == BETTER if one.was_tested else one.gain > 0)


def choose(rankings: Sequence[Ranking], dataset: str) -> Choice | None:
    """Take the best mean. But a transform must lead the raw columns by a standard error."""
    owners = {
        series: ranking
        for ranking in rankings
        if dataset in ranking.datasets
        for series in ranking.rankable(dataset).values()
    }
    if not owners:
        return None
    table, results = rankings[0].table, rankings[0].results
    candidates = sorted(owners, key=lambda one: -round(results.scale.sign * one.mean, 12))
    plain, transformed = (
        next((one for one in candidates if has_no_transform(results, one) == wanted), None)
        for wanted in (True, False)
    )
    if plain is None or transformed is None:
        return Choice(owners[candidates[0]], candidates[0], candidates)
    pair = pipeline_of(transformed), pipeline_of(plain)
    table.add_family(dataset, "pairs behind the recommendation", [pair])
    lead = table.get(dataset, *pair)
    if lead.gain > 0 and not lead.unadjusted_pvalue > _ONE_STANDARD_ERROR:
        return Choice(owners[transformed], transformed, candidates, plain, lead)
    return Choice(owners[plain], plain, candidates, transformed, lead.reversed())


def pipeline_of(series: Series) -> Pipeline:
    return Pipeline(series.key.method, series.key.classifier)


def has_no_transform(results: Results, series: Series) -> bool:
    method = series.key.method
    entry = results.record.settings.get("methods", {}).get(method, {})
    return (entry.get("estimator") or method) in (RAW, PASSTHROUGH)
