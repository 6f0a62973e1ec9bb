"""Goes once replications/ imports the name from svm.py."""

from optifeat.numerics.svm import winners

__all__ = ["winners"]
