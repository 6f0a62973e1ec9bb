"""
Ten classes in two dimensions
=============================

Four ways to draw 64-pixel digits in a plane. Each is fitted to half of the images and shows the
other half, since training rows always look better parted. Each title gives k-NN's accuracy on the
images shown.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from optifeat import LDA, MMI, AutoTransform

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)

figure, axes = plt.subplots(2, 2, figsize=(8, 7), layout="constrained")
for model, ax in zip([PCA(2), LDA(2), MMI(2), AutoTransform(2)], axes.flat, strict=True):
    Z_train, Z_test = model.fit_transform(X_train, y_train), model.transform(X_test)
    accuracy = KNeighborsClassifier().fit(Z_train, y_train).score(Z_test, y_test)
    ax.scatter(*Z_test.T, c=y_test, cmap="tab10", s=8)
    ax.set(title=f"{type(model).__name__}: {accuracy:.1%}", xticks=[], yticks=[])
plt.show()
