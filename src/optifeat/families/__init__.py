"""Families of transforms, to train with `LearnedTransform`, and the base class to extend."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports

if TYPE_CHECKING:
    from optifeat.families.base import Family
    from optifeat.families.linear import Linear

__all__ = [
    "Family",
    "Linear",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Family": "optifeat.families.base",
        "Linear": "optifeat.families.linear",
    },
)
