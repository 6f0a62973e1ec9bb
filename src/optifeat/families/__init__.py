"""Families of transforms, to train with `LearnedTransform`, and the base class to extend."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.families.base import Family
    from optifeat.families.conjunctions import Conjunctions
    from optifeat.families.convolution import ConvolutionFeatures
    from optifeat.families.grid import Grid
    from optifeat.families.linear import Linear
    from optifeat.families.radial import RadialFeatures
    from optifeat.families.selection import Selection
    from optifeat.families.stack import Stack
    from optifeat.families.stretch import InvertibleLinear, Scaling
    from optifeat.families.tanh import TanhFeatures

__all__ = [
    "Conjunctions",
    "ConvolutionFeatures",
    "Family",
    "Grid",
    "InvertibleLinear",
    "Linear",
    "RadialFeatures",
    "Scaling",
    "Selection",
    "Stack",
    "TanhFeatures",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Conjunctions": "optifeat.families.conjunctions",
        "ConvolutionFeatures": "optifeat.families.convolution",
        "Family": "optifeat.families.base",
        "Grid": "optifeat.families.grid",
        "InvertibleLinear": "optifeat.families.stretch",
        "Linear": "optifeat.families.linear",
        "RadialFeatures": "optifeat.families.radial",
        "Scaling": "optifeat.families.stretch",
        "Selection": "optifeat.families.selection",
        "Stack": "optifeat.families.stack",
        "TanhFeatures": "optifeat.families.tanh",
    },
)
