"""
Classes with the same mean
==========================

Two of ten columns hold an XOR pattern, and the rest are noise. The classes have the same mean, so
LDA has nothing to follow. SPCA follows the borders between the classes, and finds the two columns.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from optifeat import LDA, SPCA
from optifeat.plots import plot_components, plot_embedding

X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (1200, 10))).add_prefix("x")
y = np.where(X["x3"] * X["x7"] > 0, "same sign", "opposite")
train, test = slice(800), slice(800, None)

figure, axes = plt.subplots(2, 2, figsize=(8, 7), layout="constrained")
for model, (top, bottom) in zip([LDA(2, complete_basis=True), SPCA(2)], axes.T, strict=True):
    model.fit(X[train], y[train])
    plot_embedding(model, X[test], y[test], ax=top).set_title(type(model).__name__)
    plot_components(model, X[train], ax=bottom)
plt.show()
