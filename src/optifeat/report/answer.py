"""What to use and how sure that is: the top of the page, and all that the rest of optifeat needs.

It loads no plotting code.
"""

import math
import shlex
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import pandas as pd

from optifeat.errors import InputError, suggest
from optifeat.report.comparisons import Comparisons, claimed_pairs
from optifeat.report.document import Bullets, Callout, Element
from optifeat.report.findings import ASIDES, Finding, Findings
from optifeat.report.formats.page import html_fragment
from optifeat.report.formats.text import terminal_text
from optifeat.report.ranking import Ranking
from optifeat.report.results import Pipeline, Results
from optifeat.report.tables import leaderboard
from optifeat.report.words import Words
from optifeat.stats.across_datasets import datasets_needed
from optifeat.study.cell import CellKey
from optifeat.study.config.model import Study
from optifeat.study.store.layout import Layout

# With the page's title and the command, that keeps the leaderboard within 150 words of the top.
_MOST_WORDS = 130


class Answer:
    """The verdict on a study's output folder. The methods to `leave_out` take no part."""

    def __init__(self, root: Path, metric: str | None = None, leave_out: Collection[str] = ()):
        self.results = Results(Layout(root), metric, leave_out)
        self.comparisons = Comparisons(self.results)
        self.ranked_list = Ranking(self.comparisons)
        self._words = self.results.words("findings.j2")

    @cached_property
    def by_kind(self) -> list["Answer"]:
        """This answer and, if the study also has the other kind of target, the one for that."""
        results, record = self.results, self.results.record
        others = {record.metric_of(name) for name in record.datasets if name not in results.data}
        return [self, *(Answer(results.layout.root, one, results.left_out) for one in others)]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The leaderboard, best first, with unscaled scores. The guess has no rank."""
        stopped = self.ranked_list.stopped()
        rows = [
            {
                "pipeline": self.results.name(one.pipeline),
                "method": one.pipeline.method,
                "classifier": one.pipeline.classifier,
                "dimension": one.dimension,
                "rank": one.rank,
                "score": stopped[one.pipeline].mean if one.pipeline in stopped else one.mean,
                **dict(zip(("low", "high"), one.interval or (math.nan, math.nan), strict=True)),
                "status": one.status,
                "datasets": one.n_datasets,
                "width": one.width,
                "fit_seconds": one.fit_seconds,
                "n_train": one.n_train,
            }
            for one in self.ranked_list.standings.values()
        ]
        return pd.DataFrame(rows)

    def looked_at_closely(self) -> Iterator[Ranking]:
        """Yield the ranking on each data set that gets a closer look."""
        for kind in self.by_kind:
            for dataset in filter(kind.results.record.has_details, kind.results.datasets):
                yield Ranking(kind.comparisons, dataset)

    def recommended(self, dataset: str | None = None) -> CellKey | None:
        """Return the series of the first pipeline on a data set. One study of one needs no name."""
        answer, name = self._on(dataset)
        order = Ranking(answer.comparisons, name).order
        return answer.results.estimates[order[0]][name].key if order else None

    def beats_guess(self, dataset: str | None = None) -> bool:
        """Whether the evidence for that is enough for the verdict to say "use"."""
        answer, name = self._on(dataset)
        return answer._findings.recommends(name)

    @property
    def findings(self) -> list[Finding]:
        """The headline, and then the rest in the order in which they are told."""
        return [self._findings.headline, *self._findings.others]

    @property
    def title(self) -> str:
        return self._words.text("title")

    def text(self, study_file: Path | None = None) -> str:
        """Return the verdict for a terminal. It ends with the command that predicts, if any."""
        parts = [terminal_text(self._of_every_kind())]
        if study_file and (command := self.command(str(study_file))):
            parts.append(f"Next: {command}")
        return "\n\n".join(parts)

    def html(self) -> str:
        return html_fragment(self._of_every_kind())

    _repr_html_ = html

    def command(self, study_file: str) -> str:
        """Only a study of one table, with a pipeline to use, has one."""
        if len(self.results.record.datasets) > 1 or self._findings.headline.kind != "use":
            return ""
        words = ["optifeat", "predict", study_file, "NEW_ROWS.csv", "--output", "predictions.csv"]
        # `predict` goes by the study's own report, whose first may be another.
        if self.results.metric.name != (self.results.settings.metric or self.results.record.metric):
            method, classifier, dimension = self.ranked_list.first
            words += ["--method", method, "--classifier", classifier, "--dimension", dimension]
        return shlex.join(words)

    def elements(self, command: str = "") -> list[Element]:
        """The verdict, the leaderboard, and under it whatever the verdict has no room for."""
        headline, above, below = self.sentence(self._findings.headline), list[str](), list[str]()
        room = _MOST_WORDS - len(headline.split())
        for finding in self._findings.others:
            text = self.sentence(finding)
            if finding.kind in ASIDES or len(text.split()) > room:
                below.append(text)
            else:
                above.append(text)
                room -= len(text.split())
        elements: list[Element] = [Callout(headline, above, command)]
        if self.ranked_list.standings:
            elements.append(leaderboard(self.ranked_list))
        return elements + [Bullets(below)] * bool(below)

    def sentences_on(self, dataset: str) -> list[str]:
        return list(map(self.sentence, self._findings.on_dataset[dataset]))

    def sentence(self, finding: Finding) -> str:
        kind, facts = finding
        if kind == "on_dataset":
            facts = {"dataset": facts["dataset"], "text": self.sentence(facts["finding"])}
        return self._words.text(kind, **facts)

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self.ranked_list)

    def _on(self, dataset: str | None) -> tuple["Answer", str]:
        names = list(self.results.record.datasets)
        if dataset is None and len(names) > 1:
            raise InputError(f"The study has several data sets. Name one. {suggest('', names)}")
        if dataset is not None and dataset not in names:
            raise InputError(f"The study has no data set {dataset!r}. {suggest(dataset, names)}")
        dataset = dataset or names[0]
        return next(one for one in self.by_kind if dataset in one.results.data), dataset

    def _of_every_kind(self) -> list[Element]:
        return [element for one in self.by_kind for element in one.elements()]


def datasets_needed_text(study: Study) -> str:
    """Say before any fit how many data sets the study's claims across them need."""
    report = study.report
    pipelines = [Pipeline(m, name) for m in study.methods for name in study.classifiers_of(m)]
    families = {}
    for family, pairs in claimed_pairs(pipelines, report.focus, report.baseline).items():
        if pairs:
            needed = datasets_needed(report.level, len(pairs))
            families[family] = len(pairs), needed, math.floor(report.level * 2 ** (needed - 1))
    n_datasets = len(study.datasets.keys() - set(report.set_aside))
    if n_datasets < 2 or not families:
        return ""
    return Words("planning.j2").text("datasets_needed", families=families, n_datasets=n_datasets)
