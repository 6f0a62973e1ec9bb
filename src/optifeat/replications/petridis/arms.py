"""Which of the study's methods stand for Petridis's: as published, or with one thing changed."""

from typing import NamedTuple

from optifeat.replications.claims import Choice


class Arm(NamedTuple):
    lda: str = "lda-published"
    spca: str = "spca-published"
    isonlfs: str = "isonlfs-published"
    classifiers: tuple[str, ...] = ("knn",)  # Of several, the best on the test rows counts.
    heart: str = "heart"
    n_kept: str = "2"  # the directions that Figure 1 does not scale down

    def with_variant(self, suffix: str, *methods: str) -> "Arm":
        return self._replace(**{name: f"{getattr(self, name)}-{suffix}" for name in methods})  # type: ignore[arg-type]


AS_PUBLISHED, DEFAULT = Arm(), Arm("lda", "spca", "isonlfs")

_K = "The K of K-NN", "the odd K up to 31 with the best leave-one-out accuracy"
_WINDOW = "SPCA's Parzen window", "the likeliest by leave-one-out"
_BINS = "ISONLFS's bins", "5, of equal shares"
CHOICES: list[Choice[Arm]] = [
    Choice(*_K, "1", Arm(classifiers=("knn-1",))),
    Choice(*_K, "5", Arm(classifiers=("knn-5",))),
    Choice(*_K, "1, 5 or 15, by the test rows", Arm(classifiers=("knn-1", "knn-5", "knn-15"))),
    Choice(
        "The columns' scale",
        "standardised",
        "from 0 to 1, as in PROBEN1",
        AS_PUBLISHED.with_variant("minmax", "lda", "spca", "isonlfs"),
    ),
    Choice(*_WINDOW, "twice as wide", AS_PUBLISHED.with_variant("wide", "spca")),
    Choice(*_WINDOW, "four times as wide", AS_PUBLISHED.with_variant("wider", "spca")),
    Choice(
        "A row in its own Parzen sum",
        "counted",
        "left out",
        AS_PUBLISHED.with_variant("out", "spca"),
    ),
    Choice(
        "LDA's basis",
        "orthonormal, as Q is in eq. 17",
        "unit variance within classes",
        AS_PUBLISHED.with_variant("scaled", "lda"),
    ),
    Choice(
        "LDA's singular scatter",
        "directions with no spread within classes come first",
        "a ridge of 1 %",
        AS_PUBLISHED.with_variant("ridge", "lda"),
    ),
    Choice(*_BINS, "3", AS_PUBLISHED.with_variant("3-bins", "isonlfs")),
    Choice(*_BINS, "10", AS_PUBLISHED.with_variant("10-bins", "isonlfs")),
    Choice("Which heart", "all four hospitals", "Cleveland alone", Arm(heart="heartc")),
    Choice("The directions that Figure 1 keeps", "2", "3", Arm(n_kept="3")),
    Choice(
        "ISONLFS's algorithm",
        "each row's steepest diagonal stretch, averaged by bin and followed as far as MII gains",
        "see the departures",
    ),
    Choice(
        "How MII is estimated",
        "the mean of log(p + 0.01) at each row's class, left out, under a focus that is fitted too",
        "no floor under p, or a fixed focus",
    ),
    Choice("A tied vote", "goes to the class of the nearest", "is drawn at random"),
    Choice("Missing values", "as PROBEN1 fills and marks them", "another coding"),
    Choice("LDA beyond classes - 1", "principal axes where the class means coincide", "any others"),
    Choice("The dimensions tried", "1 to 6, 8, 10, 14, 20, 30 and all", "every one"),
    Choice("The splits", "stratified", "unstratified: see the table on sonar"),
]

# By method: each departure, and the suffix of the as-published method that has it alone.
DEPARTURES = {
    "lda": {"Shrinkage": "shrunk", "Unit variance within classes": "scaled"},
    "spca": {
        "Whitening": "whitened",
        "Scaled outputs": "scaled",
        "A limit on the focus": "limited",
        "A window chosen on the training rows": "searched",
        "Each row left out of its own sum": "out",
        "The gradients of all the posteriors": "posteriors",
    },
    "isonlfs": {
        "An equalised start": "equalized",
        "A penalty on the stretches": "penalized",
        "Direct optimisation": "direct",
    },
}
