"""
Did the transform help?
=======================

k-NN with and without MMI, on the same 20 splits. The splits share rows, so a plain t-test would be
too sure of itself, and the corrected one allows for that. A study does the same for many methods
and data sets at once, and offers a stricter test.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from optifeat import MMI
from optifeat.stats import corrected_t_test

X, y = load_breast_cancer(return_X_y=True)
splits = StratifiedShuffleSplit(20, test_size=0.2, random_state=0)
raw, learned = (
    cross_val_score(make_pipeline(first, KNeighborsClassifier()), X, y, cv=splits)
    for first in (StandardScaler(), MMI(2))
)
result = corrected_t_test(learned, raw, test_fraction=0.2)
print(f"MMI gains {100 * result.difference:+.1f} points, p = {result.pvalue:.2f}")

plt.plot(["Standardised columns", "After MMI"], [raw, learned], "o-", color="C0", alpha=0.4)
plt.margins(x=0.3)
plt.ylabel("Accuracy on each split")
plt.show()
