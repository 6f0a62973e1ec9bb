"""
A curve for each column
=======================

ISONLFS keeps every column and its order. It stretches a column where that helps to tell the classes
apart, and flattens it elsewhere, so the curves can be read in the column's own units.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine

from optifeat import ISONLFS
from optifeat.plots import plot_stretches

X, y = load_wine(return_X_y=True, as_frame=True)
plot_stretches(ISONLFS().fit(X, y), ["flavanoids", "color_intensity", "proline", "ash"])
plt.show()
