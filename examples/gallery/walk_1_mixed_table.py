"""
From a mixed table to decisions
===============================

Hofmann's German credit data (OpenML 31) has 1,000 loans, with 13 columns of text and 7 of numbers.
Its donor says that a bad loan costs five times as much as turning away a good customer.

This page shows its results if ``OPTIFEAT_MIRRORS`` names a folder with the file below.
"""

import gzip
import os
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from scipy.io import arff
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import train_test_split

import optifeat

with gzip.open(Path(os.environ["OPTIFEAT_MIRRORS"], "openml/31_credit-g.arff.gz"), "rt") as file:
    loans = pd.DataFrame(arff.loadarff(file)[0])
loans = loans.map(lambda value: value.decode() if isinstance(value, bytes) else value)
past, new = train_test_split(loans, test_size=0.2, random_state=0)
past.iloc[:4, :5]

# %%
# The frame goes in as it is. Every pipeline decides by the costs, and is ranked by them. To keep
# this page quick we name one method and two classifiers.

verdict = optifeat.compare(
    past, "class", costs={"bad": 5}, methods=["lda"], classifiers=["knn", "logistic"], splits=5
)
verdict

# %%
# The recommended pipeline, fitted on all the past loans, takes new ones as they are. With these
# costs it turns many good customers away, to let few bad loans through.

ConfusionMatrixDisplay.from_predictions(new["class"], verdict.model.predict(new))
plt.show()
