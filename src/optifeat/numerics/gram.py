"""Goes once replications/ imports the name from svm.py."""

from optifeat.numerics.svm import Kernel

__all__ = ["Kernel"]
