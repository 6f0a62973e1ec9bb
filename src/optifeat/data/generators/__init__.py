"""Artificial data sets. Each imports NumPy on use, because checking a study file comes here."""

from optifeat.data.generators.base import Generator
from optifeat.data.generators.dnf import Dnf
from optifeat.data.generators.lines import DiagonalLines, StraightLines
from optifeat.data.generators.source_noise import SourceNoise
from optifeat.data.generators.xorrot import XorRot

GENERATORS: dict[str, type[Generator]] = {
    "xorrot": XorRot,
    "source-noise": SourceNoise,
    "lines": StraightLines,
    "diagonals": DiagonalLines,
    "dnf": Dnf,
}
