"""The works that a methods paragraph can cite, and text that cites them.

A field that is not known for certain is left out.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from optifeat.wording import one_line


@dataclass(frozen=True)
class Work:
    key: str
    kind: str  # BibTeX's
    authors: str  # "Family, Given", with " and " between them
    title: str
    fields: dict[str, str]

    def short(self) -> str:
        """Return the work as a sentence names it, such as "Holm, 1979"."""
        names = [author.partition(",")[0] for author in self.authors.split(" and ")]
        who = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        return f"{who}, {self.fields.get('year', 'n.d.')}"

    def full(self) -> str:
        names = (" ".join(author.split(", ")[::-1]) for author in self.authors.split(" and "))
        fields = self.fields.copy()
        if "volume" in fields and "number" in fields:
            fields["volume"] += f"({fields.pop('number')})"
        return f"{', '.join(names)}. {self.title}. {', '.join(fields.values())}".rstrip(". ") + "."


# Plain text, with a citation wherever there is a work. No name can pass for one.
Prose = str | Work | Sequence["Prose"]


def written(prose: Prose, text: Callable[[str], str], cite: Callable[[list[Work]], str]) -> str:
    """Write each run of text, and each run of works, in some format."""
    parts = []
    for are_works, run in itertools.groupby(_pieces(prose), lambda one: isinstance(one, Work)):
        pieces: list[Any] = list(run)
        if are_works:
            parts.append(cite(pieces))
        else:
            joined = "".join(pieces)
            parts.append(" " * joined.startswith(" ") + text(joined))
    return "".join(parts).strip()


def plain_text(prose: Prose) -> str:
    return written(prose, one_line, lambda works: f" ({'; '.join(w.short() for w in works)})")


def cited(prose: Prose) -> list[Work]:
    found = {piece.key: piece for piece in _pieces(prose) if isinstance(piece, Work)}
    return sorted(found.values(), key=lambda work: (work.authors.lower(), work.key))


def series(items: Sequence[Prose], between: str = ", ", last: str = " and ") -> Prose:
    """List all the items in a sentence."""
    joints = ["", *[between] * (len(items) - 2), last]
    return list(zip(joints, items, strict=False))


def _pieces(prose: Prose) -> Iterator[str | Work]:
    if isinstance(prose, str | Work):
        yield prose
    else:
        for part in prose:
            yield from _pieces(part)


def _article(key: str, authors: str, title: str, journal: str, issue: str, pages: str) -> Work:
    """`key` ends in the year, and `issue` is a volume such as "12" or "12(10)"."""
    volume, _, number = issue.rstrip(")").partition("(")
    fields = {"journal": journal, "volume": volume, "number": number, "pages": pages}
    return _work(key, "article", authors, title, **fields)


def _work(key: str, kind: str, authors: str, title: str, **fields: str) -> Work:
    year = key[-4:] if key[-4:].isdigit() else ""
    known = {name: value for name, value in (fields | {"year": year}).items() if value}
    # A paper's own file may well have a "breiman2001", and BibTeX stops at a repeated key.
    return Work(f"optifeat-{key}", kind, authors, title, known)


_JMLR = "Journal of Machine Learning Research"
_NIPS = "Advances in Neural Information Processing Systems"

# fmt: off
# Data and software
UCI = _work(
    "uci-repository", "misc", "Kelly, Markelle and Longjohn, Rachel and Nottingham, Kolby",
    "The UCI Machine Learning Repository", howpublished="https://archive.ics.uci.edu")
OPENML = _article(
    "vanschoren2013",
    "Vanschoren, Joaquin and van Rijn, Jan N. and Bischl, Bernd and Torgo, Luis",
    "OpenML: Networked Science in Machine Learning", "SIGKDD Explorations", "15(2)", "49-60")
PROBEN1 = _work(
    "prechelt1994", "techreport", "Prechelt, Lutz",
    "PROBEN1: A Set of Neural Network Benchmark Problems and Benchmarking Rules",
    institution="Universität Karlsruhe", number="21/94")
SCIKIT_LEARN = _article(
    "pedregosa2011",
    "Pedregosa, F. and Varoquaux, G. and Gramfort, A. and Michel, V. and Thirion, B. and "
    "Grisel, O. and Blondel, M. and Prettenhofer, P. and Weiss, R. and Dubourg, V. and "
    "Vanderplas, J. and Passos, A. and Cournapeau, D. and Brucher, M. and Perrot, M. and "
    "Duchesnay, E.",
    "Scikit-learn: Machine Learning in Python", _JMLR, "12", "2825-2830")

# Transforms
PCA = _article(
    "pearson1901", "Pearson, Karl",
    "On Lines and Planes of Closest Fit to Systems of Points in Space",
    "Philosophical Magazine", "2(11)", "559-572")
LDA = _article(
    "fisher1936", "Fisher, R. A.", "The Use of Multiple Measurements in Taxonomic Problems",
    "Annals of Eugenics", "7(2)", "179-188")
NCA = _work(
    "goldberger2005", "inproceedings",
    "Goldberger, J. and Roweis, S. and Hinton, G. and Salakhutdinov, R.",
    "Neighbourhood Components Analysis", booktitle=f"{_NIPS} 17", pages="513-520")
HDA = _work(
    "kumar1996", "techreport", "Kumar, N. and Andreou, A. G.",
    "On Generalizations of Linear Discriminant Analysis",
    institution="Johns Hopkins University", number="JHU/ECE-96-07")
SPCA = _work(
    "perantonis2000", "inproceedings", "Perantonis, S. J. and Petridis, S. and Virvilis, V.",
    "Supervised Principal Component Analysis Using a Smooth Classifier Paradigm",
    booktitle="Proceedings of the 15th International Conference on Pattern Recognition",
    volume="2", pages="109-112")
OPTIMAL_TRANSFORMS = _work(
    "petridis-transforms", "misc", "Petridis, Sergios",
    "Classification-Optimal Feature Transforms")
MINIMUM_RISK = _work(
    "agarwal-roth-transformations", "misc", "Agarwal, Shivani and Roth, Dan",
    "Minimum Risk Feature Transformations")
PLS = _article(
    "barker2003", "Barker, Matthew and Rayens, William",
    "Partial Least Squares for Discrimination", "Journal of Chemometrics", "17(3)", "166-173")
LFDA = _article(
    "sugiyama2007", "Sugiyama, Masashi",
    "Dimensionality Reduction of Multimodal Labeled Data by Local Fisher Discriminant Analysis",
    _JMLR, "8", "1027-1061")
LMNN = _article(
    "weinberger2009", "Weinberger, Kilian Q. and Saul, Lawrence K.",
    "Distance Metric Learning for Large Margin Nearest Neighbor Classification",
    _JMLR, "10", "207-244")
METRIC_LEARN = _article(
    "devazelhes2020",
    "de Vazelhes, William and Carey, CJ and Tang, Yuan and Vauquier, Nathalie and Bellet, Aurélien",
    "metric-learn: Metric Learning Algorithms in Python", _JMLR, "21(138)", "1-6")
KERNEL_FISHER = _work(
    "mika1999", "inproceedings",
    "Mika, S. and Rätsch, G. and Weston, J. and Schölkopf, B. and Müller, K.-R.",
    "Fisher Discriminant Analysis with Kernels",
    booktitle="Neural Networks for Signal Processing IX", pages="41-48")
KERNEL_LDA = _article(
    "baudat2000", "Baudat, G. and Anouar, F.",
    "Generalized Discriminant Analysis Using a Kernel Approach",
    "Neural Computation", "12(10)", "2385-2404")
UMAP = _work(
    "mcinnes2018", "misc", "McInnes, Leland and Healy, John and Melville, James",
    "UMAP: Uniform Manifold Approximation and Projection for Dimension Reduction",
    howpublished="arXiv:1802.03426")

# Classifiers
KNN = _article(
    "cover1967", "Cover, T. and Hart, P.", "Nearest Neighbor Pattern Classification",
    "IEEE Transactions on Information Theory", "13(1)", "21-27")
SVM = _article(
    "cortes1995", "Cortes, Corinna and Vapnik, Vladimir", "Support-Vector Networks",
    "Machine Learning", "20(3)", "273-297")
FOREST = _article(
    "breiman2001", "Breiman, Leo", "Random Forests", "Machine Learning", "45(1)", "5-32")
BOOSTING = _article(
    "friedman2001", "Friedman, Jerome H.",
    "Greedy Function Approximation: A Gradient Boosting Machine",
    "The Annals of Statistics", "29(5)", "1189-1232")
CATBOOST = _work(
    "prokhorenkova2018", "inproceedings",
    "Prokhorenkova, Liudmila and Gusev, Gleb and Vorobev, Aleksandr and "
    "Dorogush, Anna Veronika and Gulin, Andrey",
    "CatBoost: Unbiased Boosting with Categorical Features", booktitle=f"{_NIPS} 31")
XRFM = _work(
    "beaglehole2025", "misc",
    "Beaglehole, D. and Holzmüller, D. and Radhakrishnan, A. and Belkin, M.",
    "xRFM: Accurate, Scalable, and Interpretable Feature Learning Models for Tabular Data",
    howpublished="arXiv:2508.10053")

# Tests
NADEAU_BENGIO = _article(
    "nadeau2003", "Nadeau, Claude and Bengio, Yoshua", "Inference for the Generalization Error",
    "Machine Learning", "52(3)", "239-281")
BAYESIAN_TESTS = _article(
    "benavoli2017",
    "Benavoli, Alessio and Corani, Giorgio and Demšar, Janez and Zaffalon, Marco",
    "Time for a Change: A Tutorial for Comparing Multiple Classifiers Through Bayesian Analysis",
    _JMLR, "18(77)", "1-36")
MCNEMAR = _article(
    "mcnemar1947", "McNemar, Quinn",
    "Note on the Sampling Error of the Difference Between Correlated Proportions or Percentages",
    "Psychometrika", "12(2)", "153-157")
WILCOXON = _article(
    "wilcoxon1945", "Wilcoxon, Frank", "Individual Comparisons by Ranking Methods",
    "Biometrics Bulletin", "1(6)", "80-83")
FRIEDMAN = _article(
    "friedman1937", "Friedman, Milton",
    "The Use of Ranks to Avoid the Assumption of Normality Implicit in the Analysis of Variance",
    "Journal of the American Statistical Association", "32(200)", "675-701")
DEMSAR = _article(
    "demsar2006", "Demšar, Janez",
    "Statistical Comparisons of Classifiers over Multiple Data Sets", _JMLR, "7", "1-30")
HOLM = _article(
    "holm1979", "Holm, Sture", "A Simple Sequentially Rejective Multiple Test Procedure",
    "Scandinavian Journal of Statistics", "6(2)", "65-70")
# fmt: on
