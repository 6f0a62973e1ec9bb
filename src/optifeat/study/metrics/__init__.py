"""The metrics. To ship another, write its class and list it here: no other code names one."""

import re

from optifeat.errors import InputError, suggest
from optifeat.study.metrics.base import Metric
from optifeat.study.metrics.classes import (
    Accuracy,
    BalancedAccuracy,
    LogLoss,
    Loss,
    MacroF1,
    Matthews,
)
from optifeat.study.metrics.numbers import R2, MeanAbsoluteError, RootMeanSquaredError
from optifeat.study.metrics.roc_auc import RocAuc
from optifeat.study.metrics.users import scorer_names, user_metric

__all__ = ["METRICS", "RANKING", "Metric", "checked_name", "metric_named"]

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Accuracy(),
        BalancedAccuracy(),
        MacroF1(),
        RocAuc(),
        Loss(),
        LogLoss(),
        Matthews(),
        RootMeanSquaredError(),
        MeanAbsoluteError(),
        R2(),
    )
}

# Tells whether rows are ranked better than by chance, whatever is decided of them.
RANKING = METRICS[RocAuc.name]


def metric_named(name: str) -> Metric:
    """A user's metric does not know its sign yet: `Target.metric` gives it."""
    return METRICS.get(name) or user_metric(name)


def checked_name(name: str) -> str:
    """Accept a shipped metric, a scikit-learn scorer or an import path, and import nothing."""
    if name.removeprefix("sklearn.metrics.") in METRICS:
        return name.removeprefix("sklearn.metrics.")
    if not (re.fullmatch(r"\w+(\.\w+)+", name) or name in scorer_names()):
        raise InputError(
            f"{name!r} is not a metric. {suggest(name, [*METRICS, *scorer_names()])} "
            "For your own, give its import path: module.function."
        )
    return name
