"""The layout of UCI's original files, which have no header. Names follow the donors' notes."""

from typing import NamedTuple


class Original(NamedTuple):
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

ORIGINALS = {
    15: Original(
        "cancer", ("breast-cancer-wisconsin.data",), _CANCER, "Class", ignored=(_CANCER[0],)
    ),
    17: Original(
        "wdbc",
        ("wdbc.data",),
        ["ID", "Diagnosis", *(f"{name}{number}" for number in (1, 2, 3) for name in _NUCLEUS)],
        "Diagnosis",
        ignored=("ID",),
    ),
    27: Original("card", ("crx.data",), _numbered("A", 16), "A16"),
    42: Original(
        "glass",
        ("glass.data",),
        _names("Id_number RI Na Mg Al Si K Ca Ba Fe Type_of_glass"),
        "Type_of_glass",
        ignored=("Id_number",),
    ),
    45: Original(
        "heart",
        ("processed.cleveland.data",),
        _names("age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"),
        "num",
        nominal=("sex", "cp", "fbs", "restecg", "exang", "slope", "thal"),
    ),
    47: Original(
        "horse",
        ("horse-colic.data", "horse-colic.test"),
        _HORSE,
        "surgical_lesion",
        nominal=_HORSE_CODES,
        ignored=("hospital_number", *_HORSE[24:]),  # the last four describe the lesion
    ),
    52: Original(
        "ionosphere", ("ionosphere.data",), [*_numbered("Attribute", 34), "Class"], "Class"
    ),
    53: Original(
        "iris",
        ("iris.data",),
        ["sepal length", "sepal width", "petal length", "petal width", "class"],
    ),
    90: Original(
        "soybean",
        ("soybean-large.data", "soybean-large.test"),
        ["class", *_SOYBEAN],
        nominal=tuple(_SOYBEAN),
    ),
    109: Original("wine", ("wine.data",), ["class", *_WINE]),
    151: Original("sonar", ("sonar.all-data",), [*_numbered("Attribute", 60), "class"]),
}
