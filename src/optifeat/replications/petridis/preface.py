"""The replication of Petridis's paper."""

from collections.abc import Sequence
from typing import Any

from optifeat.replications.claims import (
    Claim,
    Judgement,
    Measurement,
    contents_table,
    like_the_published,
    mean_of,
)
from optifeat.replications.petridis import beyond, scaling
from optifeat.replications.petridis.arms import (
    ALGORITHM,
    AS_PUBLISHED,
    BEST,
    DEFAULT,
    DIFFERING,
    PUBLISHED_COLUMNS,
    READINGS,
    Arm,
    comparable,
    gains,
    isonlfs_and_spca,
    published,
    spca_and_lda,
)
from optifeat.replications.petridis.stretching import stretching_figures
from optifeat.replications.petridis.tables import both_tests, soybean_table, table_2, table_3
from optifeat.report.document import BETTER, WORSE, Element, Number, Preface, Section
from optifeat.report.results import Results
from optifeat.wording import listed, sentences


def preface(results: Results, fits: dict[str, Any]) -> Preface:
    claims = [*_table_2_claims(results), *_table_3_claims(results), *scaling.claims(results)]
    judgement = Judgement("petridis", claims, READINGS, AS_PUBLISHED, DEFAULT)
    elements: list[Element] = [
        "The as-published methods are ours with every departure from the paper switched off; "
        "config/petridis.yaml gives their arguments. ISONLFS remains a reconstruction, since the "
        "paper gives its family, its criterion and an outline, but not its algorithm.",
        f"Two data sets differ from the paper's: {'; '.join(DIFFERING.values())}. The other "
        f"{len(comparable())} are called comparable here.",
        judgement.readings_table(),
        *table_2(results),
        soybean_table(results),
        table_3(results),
        *beyond.sonar_table(fits),
        *scaling.figure_1(results),
        beyond.departures_table(results),
        beyond.local_table(results),
        contents_table("petridis", __package__),
    ]
    elements += stretching_figures(fits) if fits else []
    own = [name for name in results.record.methods if "-published" in name or "-down-" in name]
    headline = judgement.headline([_means(results), _survivors(results)])
    return Preface(
        [
            headline,
            judgement.claims_table(),
            Section("replication", "Replicating Petridis", elements),
        ],
        own_methods=[*own, beyond.ROUND_KERNEL, beyond.LOCAL_AFTER_ISONLFS],
    )


def _table_2_claims(results: Results) -> list[Claim[Arm]]:
    def claim(text: str, datasets: Sequence[str], dimensions: Sequence[str]) -> Claim[Arm]:
        def lead(arm: Arm) -> Measurement | None:
            cases = ((dataset, dimension) for dataset in datasets for dimension in dimensions)
            return mean_of(gains(spca_and_lda(results, arm, *case) for case in cases))

        paper = published().loc[datasets, [PUBLISHED_COLUMNS[one] for one in dimensions]]
        return Claim(
            f"{text} (Table 2).",
            "SPCA's mean lead, in points,",
            lead,
            lambda arm: (arm.lda, *_shared_inputs(arm, datasets)),
            paper.mean(axis=None),
            is_comparable=DIFFERING.keys().isdisjoint(datasets),
            **like_the_published(paper.mean(axis=None)),
        )

    others, ahead = [name for name in comparable() if name != "soybean"], "SPCA is more accurate"
    return [
        claim(f"{ahead} than LDA, each at its best dimension", comparable(), [BEST]),
        claim(f"{ahead} than LDA at 1, 2 and 3 dimensions, soybean apart", others, "123"),
        claim("On soybean at 2 and 3 dimensions, LDA is the more accurate", ["soybean"], "23"),
        claim(f"On xorrot at 2 dimensions, {ahead} than LDA", ["xorrot"], "2"),
    ]


def _table_3_claims(results: Results) -> list[Claim[Arm]]:
    def claim(text: str, datasets: Sequence[str]) -> Claim[Arm]:
        def lead(arm: Arm) -> Measurement | None:
            return mean_of(gains(isonlfs_and_spca(results, arm, dataset) for dataset in datasets))

        paper = published().eval("isonlfs - spca")[datasets].mean()
        return Claim(
            f"{text} (Table 3).",
            "Its mean lead, in points,",
            lead,
            lambda arm: (arm.isonlfs, *_shared_inputs(arm, datasets)),
            paper,
            reconstructs=ALGORITHM,
            **like_the_published(paper),
        )

    words = {BETTER: "more", WORSE: "less"}
    return [
        claim("ISONLFS is more accurate than SPCA overall", comparable()),
        *(
            claim(f"On {name}, ISONLFS is significantly {words[mark]} accurate than SPCA", [name])
            for name, mark in _published_marks().items()
        ),
    ]


def _shared_inputs(arm: Arm, datasets: Sequence[str]) -> tuple[object, ...]:
    return arm.spca, arm.classifiers, "heart" in datasets and arm.heart


def _published_marks() -> dict[str, str]:
    signs = published()["significant"].dropna()
    return {dataset: BETTER if sign > 0 else WORSE for dataset, sign in signs.items() if sign}


def _survivors(results: Results) -> str:
    marks = _published_marks()
    pairs = {name: isonlfs_and_spca(results, AS_PUBLISHED, name) for name in marks}
    if not all(map(all, pairs.values())):
        return ""
    plain, corrected = (
        listed([name for name in marks if both_tests(results, pairs[name])[i].mark == marks[name]])
        for i in (0, 1)
    )
    return sentences(
        f"Of the {len(marks)} differences that Table 3 calls significant, the paper's own test "
        f"finds {plain or 'none'} again.",
        f"The corrected test, which allows for the splits' overlap, finds {corrected or 'none'}."
        if plain
        else "",
    )


def _means(results: Results) -> str:
    means = [tuple(published().loc[comparable(), ["isonlfs", "spca"]].mean())]
    for arm in (AS_PUBLISHED, DEFAULT):
        sides = zip(*(isonlfs_and_spca(results, arm, name) for name in comparable()), strict=True)
        found = [[100 * one.mean for one in side if one] for side in sides]
        if min(map(len, found)) < len(comparable()):
            return ""
        means.append(tuple(sum(side) / len(side) for side in found))
    isonlfs, spca = (
        "{} % in the paper, {} % as published and {} % with our defaults".format(*map(Number, side))
        for side in zip(*means, strict=True)
    )
    return (
        f"Over the {len(comparable())} comparable data sets, SPCA at its best test dimension "
        f"averages {spca}. ISONLFS averages {isonlfs}."
    )
