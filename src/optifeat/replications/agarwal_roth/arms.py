"""Which fits stand for Agarwal and Roth's: as published, or with one thing changed."""

from typing import NamedTuple

from optifeat.replications.claims import Choice
from optifeat.study.cell import FULL, CellKey

FILE_ORDER = "-file-order"
_SEPARABLE = {("ionosphere", "12"), ("ionosphere", FULL)}


class Arm(NamedTuple):
    suffix: str = "-published"  # of the study's raw and pca
    mtr: str = "mtr-published"
    classifier: str = "svm-published"
    is_hard: bool = True  # Where a hard margin exists, the methods named `-hard` take it.
    in_file_order: tuple[str, ...] = ()  # the data sets that take their one split
    fits: str = "published"  # among the extra fits; none for our defaults

    def key(self, dataset: str, method: str, dimension: str) -> CellKey:
        name, classifier = self.mtr if method == "mtr" else method + self.suffix, self.classifier
        if self.is_hard and (dataset, dimension) in _SEPARABLE:
            name, classifier = f"{name}-hard", "svm-hard"
        dataset += FILE_ORDER * (dataset in self.in_file_order)
        return CellKey(dataset, name, classifier, dimension)


AS_PUBLISHED, DEFAULT = Arm(), Arm("", "mtr", "svm-poly2", is_hard=False, fits="")

_OVERLAP = (
    "Classes that no hard margin parts: all of Pima's cases, and Ionosphere at 4",
    "K + I / C, with C = 1 there and 10,000 elsewhere",
)
CHOICES: list[Choice[Arm]] = [
    Choice(
        "Which rows train",
        "random splits of the paper's sizes",
        "Pima's first 500",
        Arm(in_file_order=("pima",)),
    ),
    Choice(
        "The scale of Pima's and Ionosphere's columns",
        "standardised",
        "from 0 to 1, which PCA alone centres",
        Arm("-published-minmax", "mtr-published-minmax"),
    ),
    Choice(*_OVERLAP, "C = 1 everywhere", Arm(is_hard=False)),
    Choice(
        *_OVERLAP, "C = 0.1 everywhere", Arm("-published", "mtr-published-soft", "svm-soft", False)
    ),
    Choice(
        *_OVERLAP,
        "the hinge loss at C = 1 in the final SVM",
        Arm(classifier="svm-hinge", is_hard=False),
    ),
    Choice(
        "When MTR's descent ends",
        "at a gain under 0.01 %, or 500 steps",
        "after 50 steps",
        Arm(mtr="mtr-published-brief"),
    ),
    Choice(
        "When MTR's descent ends",
        "at a gain under 0.01 %, or 500 steps",
        "at the minimum, by L-BFGS",
        Arm(mtr="mtr-published-lbfgs"),
    ),
    Choice(
        "When the features' descent ends",
        "at a gain under 1e-6, or 1,000 steps",
        "after 300 steps",
        Arm(fits="brief"),
    ),
    Choice(
        "The scale of pixels and bits", "as generated", "standardised", Arm(fits="standardized")
    ),
    Choice("The images' noise", "a deviation of 0.1", "0.2", Arm(fits="noisier")),
    Choice("The lines", "of value 1, and 4 to 10 pixels long", "others"),
    Choice("The descent's steps", "found by halving, for MTR on the bound's logarithm", "fixed"),
    Choice("The first weights", "about 0.1, biases about 0.5, and 0 in the classifier", "smaller"),
    Choice("The random splits", "stratified", "unstratified"),
    Choice(
        "The maps on which the bounds are judged",
        "those after 1, 3, 10, 30 and 500 steps down the radius-margin bound, from three starts",
        "final maps alone, or those of the span bound",
    ),
    Choice("The sharper bound", "the span bound, smoothed by 0.1 at a steepness of 5", "another"),
]

# Each departure, and the as-published arm that has it alone.
MTR_DEPARTURES = {
    "Slack where a hard margin exists": Arm(is_hard=False),
    "A learned gamma": Arm(mtr="mtr-published-gamma"),
    "A start from LDA": Arm(mtr="mtr-published-lda"),
    "L-BFGS": Arm(mtr="mtr-published-lbfgs"),
    "That slack, and scikit-learn's SVC as the classifier": Arm(
        classifier="svm-poly2", is_hard=False
    ),
    "All together: our default": DEFAULT,
}
FEATURE_DEPARTURES = {
    "None: as published": AS_PUBLISHED,
    "Standardised inputs": Arm(fits="standardized"),
    "Weight decay": Arm(fits="decayed"),
    "L-BFGS": Arm(fits="lbfgs"),
    "Three starts": Arm(fits="restarted"),
    "All together: our default": DEFAULT,
}
