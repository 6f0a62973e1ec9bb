"""The numbers behind the papers' illustrations, which need fitted objects."""

from collections.abc import Callable

import numpy as np

# Gives a study data set's numeric matrix, labels and column names, in file order.
Loader = Callable[[str], tuple[np.ndarray, np.ndarray, list[str]]]
