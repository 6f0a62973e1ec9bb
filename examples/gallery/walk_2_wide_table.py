"""
Genes: a picture, loadings, and proof that it is not noise
==========================================================

Golub and others measured 7,129 genes in 72 patients with two kinds of leukaemia. With so many
columns, a supervised method can draw clean clusters from any labels at all.

This page shows its results if ``OPTIFEAT_MIRRORS`` names a folder with scikit-feature's copy.
"""

import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from scipy.io import loadmat

import optifeat

data = loadmat(Path(os.environ["OPTIFEAT_MIRRORS"], "wide/ALLAML.mat"))
genes = pd.DataFrame(data["X"]).add_prefix("gene ").assign(kind=data["Y"].ravel())
verdict = optifeat.compare(genes, "kind", methods=["pls"], classifiers=["knn"], splits=5)
verdict

# %%
# The report looks closer. It fits the best linear method again on shuffled labels.

scratch = tempfile.TemporaryDirectory()
folder = verdict.save(scratch.name).parent
lines = (folder / "README.md").read_text("utf-8").splitlines()
print(next(line for line in lines if "target shuffled" in line))

# %%
# Its picture puts each patient where a fit that did not see that patient does.

plt.imshow(plt.imread(folder / "figures/pictures-table.png"))
plt.axis("off")
plt.show()

# %%
# The loadings come with their range over the splits, and how often each gene is among the top.

loadings = pd.read_csv(folder / "tables/loadings-table.csv")
scratch.cleanup()
loadings.iloc[:8, :5]
