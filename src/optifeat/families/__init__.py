"""Families of transforms, to train with `LearnedTransform`, and the base class to extend."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.families.base import Family
    from optifeat.families.grid import Grid
    from optifeat.families.invertible import InvertibleLinear
    from optifeat.families.linear import Linear
    from optifeat.families.scaling import Scaling
    from optifeat.families.selection import Selection

__all__ = [
    "Family",
    "Grid",
    "InvertibleLinear",
    "Linear",
    "Scaling",
    "Selection",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Family": "optifeat.families.base",
        "Grid": "optifeat.families.grid",
        "InvertibleLinear": "optifeat.families.invertible",
        "Linear": "optifeat.families.linear",
        "Scaling": "optifeat.families.scaling",
        "Selection": "optifeat.families.selection",
    },
)
