"""Which fits stand for Agarwal and Roth's: as published, or with one thing changed."""

from typing import NamedTuple

from optifeat.replications.claims import Choice


class Arm(NamedTuple):
    suffix: str = "-published"  # of the study's raw and pca
    mtr: str = "mtr-published"
    classifier: str = "svm-published"
    in_file_order: tuple[str, ...] = ()  # the data sets that take their one split
    fits: str = "published"  # among the extra fits; none for our defaults

    def method(self, name: str) -> str:
        return self.mtr if name == "mtr" else name + self.suffix


AS_PUBLISHED, DEFAULT = Arm(), Arm("", "mtr", "svm-poly2", fits="")

_OVERLAP = "Classes that no hard margin parts", "K + I / C, with C = 1"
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
        "from 0 to 1",
        Arm("-published-minmax", "mtr-published-minmax"),
    ),
    Choice(*_OVERLAP, "C = 0.1", Arm(mtr="mtr-published-soft", classifier="svm-soft")),
    Choice(*_OVERLAP, "C = 10", Arm(mtr="mtr-published-hard", classifier="svm-hard")),
    Choice(*_OVERLAP, "the hinge loss in the final SVM", Arm(classifier="svm-hinge")),
    Choice(
        "When MTR's descent ends",
        "at a gain under 0.01 %, or 500 steps",
        "after 50 steps",
        Arm(mtr="mtr-published-brief"),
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
    Choice("The descent's step size", "found by halving (Armijo)", "a fixed one"),
    Choice("The first weights", "Gaussian, of about 0.1, and biases of 0.5", "smaller ones"),
]

# Each departure, and the as-published arm that has it alone.
MTR_DEPARTURES = {
    "A learned gamma": Arm(mtr="mtr-published-gamma"),
    "A start from LDA": Arm(mtr="mtr-published-lda"),
    "L-BFGS": Arm(mtr="mtr-published-lbfgs"),
    "scikit-learn's SVC as the classifier": Arm(classifier="svm-poly2"),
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
