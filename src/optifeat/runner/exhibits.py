"""Computing the numbers behind a replicated paper's illustrations, which need fitted objects."""

import json

import numpy as np

from optifeat.data.table import read_table
from optifeat.files import write_text
from optifeat.replications import compute_fits
from optifeat.runner.messages import say
from optifeat.runner.numba_cache import private_numba_cache
from optifeat.runner.plan_file import Plan
from optifeat.study.preprocessor import Preprocessor
from optifeat.study.store.layout import Layout


class _NotInStudy(Exception):
    pass


def compute_exhibits(layout: Layout, plan: Plan, seed: int) -> None:
    paper, key = plan.record.report.paper, plan.exhibits_key
    assert paper is not None and key is not None

    def load(name: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
        if name not in plan.table_keys:
            raise _NotInStudy(name)
        table = read_table(layout.table(plan.table_keys[name]))
        # Unscaled; the papers' sets are numeric and have no gaps, so nothing is learned here.
        preprocessor = Preprocessor("none")
        matrix = preprocessor.fit_transform(table.features)
        return matrix, table.labels, preprocessor.get_feature_names_out().tolist()

    with private_numba_cache(layout):
        try:
            numbers = compute_fits(paper, load, seed)
        except _NotInStudy as name:
            say(f"The paper's illustrations need the data set {name}, and are left out.")
            numbers = {}
    write_text(layout.computed_exhibits(key), json.dumps(numbers) + "\n")
