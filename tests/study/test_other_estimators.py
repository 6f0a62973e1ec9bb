"""Estimators that are not ours, named in a study."""

import re

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.utils import all_estimators

from optifeat.errors import InputError
from optifeat.study.estimators.fitting import fit_and_transform
from optifeat.study.estimators.groups import Holding
from optifeat.study.estimators.spec import EstimatorSpec

WINE = {"wine": {"builtin": "wine", "max_rows": 40}}
# What a user can act on. Anything else is an error from deep inside the estimator.
REFUSALS = "a study gives it a table|a study fills|no transform method|required positional argument"
REASONS = "`scaling: none`|unknown categories|smaller than -skewedness|larger than the original"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "kind"), all_estimators("transformer"))
def test_every_transformer_works_or_gives_its_reason(study, name, kind):
    module = ".".join(part for part in kind.__module__.split(".") if part[0] != "_")
    methods = {"it": {"estimator": f"{module}.{name}"}}
    study.edit(datasets=WINE, methods=methods, dimensions=[2], protocol={"splits": 1})
    try:
        (row,) = study.compute().query("method == 'it'").itertuples()
    except InputError as error:
        assert re.search(REFUSALS, str(error))
    else:
        assert row.status in ("ok", "collapsed") or re.search(REASONS, row.reason)
        assert row.status == "ok" or "cross_decomposition" not in module


def test_pls_sees_classes_and_not_their_order():
    X, y = load_wine(return_X_y=True)
    pls = EstimatorSpec("sklearn.cross_decomposition.PLSRegression")
    expected = np.abs(PLSRegression().fit(X, np.eye(3)[y]).transform(X))
    for labels in (y, (y + 1) % 3):
        outputs = fit_and_transform(pls, {}, {"random_state": 0}, X, labels, Holding(), X)[1]
        assert np.abs(outputs) == pytest.approx(expected, abs=0.02)


def test_cca_has_fewer_outputs_than_there_are_classes(study):
    datasets = {"two": {"builtin": "wdbc"}, "three": {"builtin": "iris"}}
    methods = {"cca": {"estimator": "sklearn.cross_decomposition.CCA"}}
    study.edit(datasets=datasets, methods=methods, dimensions=[3, "full"], protocol={"splits": 1})
    scores = study.compute().query("method == 'cca'")
    assert scores["status"].tolist() == ["not_applicable", "ok"] * 2
    assert scores["width"].dropna().tolist() == [1, 2]


def test_fit_time_includes_the_classifier_and_its_tuning(study):
    slow = {"estimator": "planted.Majority", "params": {"pause": 0.02}}
    classifiers = {"once": slow, "tuned": slow | {"tune": {"unused": [0, 1]}}}
    study.edit(methods={"raw": {}}, classifiers=classifiers, protocol={"splits": 1})
    once, tuned = study.compute()["fit_seconds"]
    assert once >= 0.02 and tuned >= 7 * 0.02  # two values in three folds, then the fit itself


def test_a_keyword_parameter_is_tuned_once_it_is_given(study):
    entry = {"estimator": "planted.OpenEnded", "tune": {"looks": [0, 1]}}
    study.edit(methods={"raw": {}}, classifiers={"open": entry | {"params": {"looks": 0}}})
    scores = study.compute()
    assert set(scores["tuned"]) == {'{"classifier.looks": 1}'} and scores["accuracy"].min() > 0.8
    for params, message in (({}, "no parameter 'looks'"), ({"looks": 2}, "would never try 2")):
        with pytest.raises(InputError, match=message):
            study.edit(classifiers={"open": entry | {"params": params}}).compute()
