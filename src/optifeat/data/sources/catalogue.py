"""What is known about public data sets beyond what their files say."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

_WISCONSIN = "W. Wolberg, O. Mangasarian, N. Street (University of Wisconsin Hospitals)"

# Several sources carry the same sets, and credit the same people.
CREATORS = {
    "anneal": "D. Sterling, W. Buntine",
    "balance": "R. Siegler, T. Hume",
    "cancer": _WISCONSIN,
    "card": "R. Quinlan",
    "chess": "A. Shapiro",
    "diabetes": "NIDDK, V. Sigillito",
    "digits": "E. Alpaydin, C. Kaynak",
    "ecoli": "K. Nakai, P. Horton",
    "gene": "G. Towell, M. Noordewier, J. Shavlik",
    "german": "H. Hofmann",
    "glass": "B. German, V. Spiehler",
    "heart": "A. Janosi, W. Steinbrunn, M. Pfisterer, R. Detrano",
    "horse": "M. McLeish, M. Cecile, W. Taylor",
    "ionosphere": "V. Sigillito",
    "iris": "R. A. Fisher, M. Marshall",
    "letter": "D. Slate",
    "mfeat": "R. Duin",
    "pendigits": "E. Alpaydin, F. Alimoglu",
    "satimage": "A. Srinivasan",
    "segment": "UMass Vision Group, C. Brodley",
    "sonar": "R. P. Gorman, T. Sejnowski",
    "soybean": "R. Michalski, R. Chilausky, M. Tan, J. Schlimmer",
    "spambase": "M. Hopkins, E. Reeber, G. Forman, J. Suermondt",
    "thyroid": "R. Werner",
    "vehicle": "Turing Institute, Glasgow",
    "waveform": "L. Breiman et al., D. Aha",
    "wdbc": _WISCONSIN,
    "wine": "M. Forina, S. Aeberhard",
}

UNFIT = "as ids or otherwise unfit, by the source's description"
UCI_CREDIT = "Kelly, Longjohn and Nottingham, The UCI Machine Learning Repository"


class Bundled(NamedTuple):
    loader: str
    uci_id: int


BUNDLED = {
    "iris": Bundled("load_iris", 53),
    "wine": Bundled("load_wine", 109),
    "wdbc": Bundled("load_breast_cancer", 17),
    "digits": Bundled("load_digits", 80),
}

PROBEN1_SHA256 = {
    "cancer": "5b52fa97d1db5af5f4b31563ae19c536abb500f36012623b61ec1ec149d634c9",
    "card": "8f40ae157636053793e5ff0b4534ef177a8e46facbb23f6671a5ca0a4911dfb3",
    "diabetes": "861ce702681972348e0b9337485fb5c08f66616ed8eb50423498f817dd32ea1e",
    "gene": "02fd78c25ece0908b93246e4292ef18d13b7f11bd5f35e358a33da3be2a46273",
    "glass": "9d6181819d162c766e2924012c9654d154b45af97690286635e25d3cb75ccc88",
    "heart": "99d1d2069241709ca3371a341539f920086f0c8ae55683153c5d71714e802c62",
    "heartc": "f43c54fce87934a777a51035d4ea7f4b4ae460d9599362c34f0e23787536b8d5",
    "horse": "7d81df6dac069f50f1458b04e441c58d15702e545111e55e9b782296600e3470",
    "soybean": "411d1e0f3789d64057e7f9e4bc265029a88f6ff16a84e6d3555cdce9d67214d0",
    "thyroid": "9bb69756a08b96d8ca51823ee8ad53379b702ab5bdc21b43f44af80e68f82e97",
}


class KnownOpenml(NamedTuple):
    """An OpenML set whose class is its last attribute, so that it needs no description."""

    creators: str
    ignored: tuple[str, ...] = ()


KNOWN_OPENML = {
    2: KnownOpenml(CREATORS["anneal"]),
    3: KnownOpenml(CREATORS["chess"]),
    6: KnownOpenml(CREATORS["letter"]),
    11: KnownOpenml(CREATORS["balance"]),
    12: KnownOpenml(CREATORS["mfeat"]),
    15: KnownOpenml(CREATORS["cancer"]),
    16: KnownOpenml(CREATORS["mfeat"]),
    18: KnownOpenml(CREATORS["mfeat"]),
    22: KnownOpenml(CREATORS["mfeat"]),
    27: KnownOpenml(CREATORS["horse"]),
    28: KnownOpenml(CREATORS["digits"]),
    29: KnownOpenml(CREATORS["card"]),
    31: KnownOpenml(CREATORS["german"]),
    32: KnownOpenml(CREATORS["pendigits"]),
    36: KnownOpenml(CREATORS["segment"]),
    37: KnownOpenml(CREATORS["diabetes"]),
    39: KnownOpenml(CREATORS["ecoli"]),
    40: KnownOpenml(CREATORS["sonar"]),
    41: KnownOpenml(CREATORS["glass"]),
    42: KnownOpenml(CREATORS["soybean"]),
    44: KnownOpenml(CREATORS["spambase"]),
    46: KnownOpenml(CREATORS["gene"], ignored=("Instance_name",)),  # it spells the class
    49: KnownOpenml(CREATORS["heart"]),
    53: KnownOpenml(CREATORS["heart"]),
    54: KnownOpenml(CREATORS["vehicle"]),
    59: KnownOpenml(CREATORS["ionosphere"]),
    60: KnownOpenml(CREATORS["waveform"]),
    61: KnownOpenml(CREATORS["iris"]),
    182: KnownOpenml(CREATORS["satimage"]),
    1510: KnownOpenml(CREATORS["wdbc"]),
}


class UciOriginal(NamedTuple):
    """One of UCI's original files, which have no header. Names follow the donors' notes."""

    name: str  # also the key of its creators
    files: tuple[str, ...]
    columns: list[str]
    target: str = "class"
    nominal: tuple[str, ...] = ()  # columns whose numbers are codes
    ignored: tuple[str, ...] = ()


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _names(text: str) -> list[str]:
    return text.split()


_CANCER = _names("""
    Sample_code_number Clump_thickness Uniformity_of_cell_size Uniformity_of_cell_shape
    Marginal_adhesion Single_epithelial_cell_size Bare_nuclei Bland_chromatin Normal_nucleoli
    Mitoses Class""")
_NUCLEUS = _names("""
    radius texture perimeter area smoothness compactness concavity concave_points symmetry
    fractal_dimension""")
_HORSE = _names("""
    surgery age hospital_number rectal_temperature pulse respiratory_rate
    temperature_of_extremities peripheral_pulse mucous_membranes capillary_refill_time pain
    peristalsis abdominal_distension nasogastric_tube nasogastric_reflux nasogastric_reflux_ph
    rectal_examination_feces abdomen packed_cell_volume total_protein abdominocentesis_appearance
    abdominocentesis_total_protein outcome surgical_lesion lesion_site lesion_type lesion_subtype
    cp_data""")
_HORSE_CODES = (*_HORSE[:2], *_HORSE[6:15], *_HORSE[16:18], _HORSE[20], "outcome")
_SOYBEAN = _names("""
    date plant-stand precip temp hail crop-hist area-damaged severity seed-tmt germination
    plant-growth leaves leafspots-halo leafspots-marg leafspot-size leaf-shread leaf-malf leaf-mild
    stem lodging stem-cankers canker-lesion fruiting-bodies external-decay mycelium int-discolor
    sclerotia fruit-pods fruit-spots seed mold-growth seed-discolor seed-size shriveling roots""")
_WINE = _names("""
    Alcohol Malicacid Ash Alcalinity_of_ash Magnesium Total_phenols Flavanoids Nonflavanoid_phenols
    Proanthocyanins Color_intensity Hue OD280_OD315_of_diluted_wines Proline""")

UCI_ORIGINALS = {
    15: UciOriginal(
        "cancer", ("breast-cancer-wisconsin.data",), _CANCER, "Class", ignored=(_CANCER[0],)
    ),
    17: UciOriginal(
        "wdbc",
        ("wdbc.data",),
        ["ID", "Diagnosis", *(f"{name}{number}" for number in (1, 2, 3) for name in _NUCLEUS)],
        "Diagnosis",
        ignored=("ID",),
    ),
    27: UciOriginal("card", ("crx.data",), _numbered("A", 16), "A16"),
    42: UciOriginal(
        "glass",
        ("glass.data",),
        _names("Id_number RI Na Mg Al Si K Ca Ba Fe Type_of_glass"),
        "Type_of_glass",
        ignored=("Id_number",),
    ),
    45: UciOriginal(
        "heart",
        ("processed.cleveland.data",),
        _names("age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"),
        "num",
        nominal=("sex", "cp", "fbs", "restecg", "exang", "slope", "thal"),
    ),
    47: UciOriginal(
        "horse",
        ("horse-colic.data", "horse-colic.test"),
        _HORSE,
        "surgical_lesion",
        nominal=_HORSE_CODES,
        ignored=("hospital_number", *_HORSE[24:]),  # the last four describe the lesion
    ),
    52: UciOriginal(
        "ionosphere", ("ionosphere.data",), [*_numbered("Attribute", 34), "Class"], "Class"
    ),
    53: UciOriginal(
        "iris",
        ("iris.data",),
        ["sepal length", "sepal width", "petal length", "petal width", "class"],
    ),
    90: UciOriginal(
        "soybean",
        ("soybean-large.data", "soybean-large.test"),
        ["class", *_SOYBEAN],
        nominal=tuple(_SOYBEAN),
    ),
    109: UciOriginal("wine", ("wine.data",), ["class", *_WINE]),
    151: UciOriginal("sonar", ("sonar.all-data",), [*_numbered("Attribute", 60), "class"]),
}


def uci121_sets() -> dict[str, dict[str, str]]:
    """Return each set's rows, features, classes, has_test_file, family and role, by its name."""
    return _listing("uci121.csv")


def talent_sets() -> dict[str, dict[str, str]]:
    """Return each set's task, its checksums and any OpenML id, by its name."""
    return _listing("talent.csv")


@cache
def _listing(file: str) -> dict[str, dict[str, str]]:
    lines = files(__package__).joinpath(file).read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    return {row["name"]: row for row in rows}
