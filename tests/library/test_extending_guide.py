import re
from pathlib import Path

import numpy as np

from optifeat import LDA
from optifeat.metrics import bayes_loss

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_the_guides_family_and_criterion_work():
    made = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)), made)
    X, y = made["X"], made["y"]
    assert bayes_loss(made["Z"], y) < 0.02
    fisher = LDA(1, shrinkage=0).fit_transform(X, y)
    assert abs(np.corrcoef(made["line"].transform(X).T, fisher.T)[0, 1]) > 0.9999
