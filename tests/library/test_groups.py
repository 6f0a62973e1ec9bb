"""What every estimator and score that takes `groups` promises."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

import optifeat
from optifeat import (
    HDA,
    ISONLFS,
    LDA,
    MMI,
    MTR,
    SPCA,
    AutoTransform,
    LearnedTransform,
    SVMFeatureSelector,
    criteria,
    metrics,
)
from optifeat.errors import InputError
from optifeat.estimators.knn import KNN
from optifeat.families import Linear, Scaling, Selection
from optifeat.peers.kernel_lda import KernelLDA
from optifeat.peers.lfda import LFDA
from optifeat.peers.nca import NCA
from optifeat.peers.pls import PLS

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

TRANSFORMS = [
    LDA(),
    LDA("lossless", complete_basis=True),
    HDA(),
    SPCA(),
    SPCA(gradients="svm"),
    SPCA(gradients="ridge"),
    MMI(2),
    MMI("lossless"),
    ISONLFS(),
    ISONLFS(solver="local"),
    AutoTransform(),
    AutoTransform(1),
    AutoTransform(2, linear=True),
    LearnedTransform(Scaling(), criteria.ParzenLoss()),
    LearnedTransform(Selection(2), criteria.ParzenInformation()),
]
every_estimator = pytest.mark.parametrize("estimator", [KNN(), *TRANSFORMS], ids=repr)
THRICE = np.arange(90).repeat(3)


def table(n_samples=90, seed=0):
    y = np.arange(n_samples) % 3
    return np.random.default_rng(seed).normal(size=(n_samples, 6)) + 1.5 * np.eye(6)[y], y


def outputs(estimator, X, y, groups=None):
    model, new = clone(estimator).fit(X, y, groups=groups), table(40, seed=1)[0]
    return model.predict_proba(new) if isinstance(model, KNN) else model.transform(new)


@pytest.mark.parametrize("estimator", TRANSFORMS, ids=repr)
def test_rows_given_three_times_give_the_transform_of_rows_given_once(estimator):
    X, y = table()
    once = pdist(outputs(estimator, X, y))
    grouped = pdist(outputs(estimator, X[THRICE], y[THRICE], THRICE))
    assert np.linalg.norm(grouped - once) < 0.05 * np.linalg.norm(once)


@pytest.mark.parametrize("make", [HDA, SPCA])
def test_copies_do_not_widen_a_lossless_fit(make):
    widths = [
        make("lossless").fit(X[THRICE], y[THRICE], THRICE).n_components_
        for X, y in (table(seed=seed) for seed in range(5))
    ]
    assert np.median(widths) == 2  # three class means span a plane


@pytest.mark.parametrize("estimator", [SPCA(), MMI(), AutoTransform()], ids=repr)
def test_groups_follow_their_rows_into_a_sample(estimator):
    (X, y), (X_test, y_test) = table(), table(900, seed=1)

    def accuracy(model):
        return KNN().fit(model.transform(X), y).score(model.transform(X_test), y_test)

    sampling = clone(estimator).set_params(max_rows=200, random_state=0)
    once, grouped = clone(estimator).fit(X, y), sampling.fit(X[THRICE], y[THRICE], THRICE)
    assert accuracy(grouped) > accuracy(once) - 0.03


def test_scores_that_only_recognise_a_group_count_as_no_evidence():
    random, groups = np.random.default_rng(0), np.arange(220).repeat(5)
    X = random.normal(size=(220, 5))[groups] + random.normal(0, 0.05, (1100, 5))
    model = AutoTransform(random_state=0)
    assert model.fit(X, groups % 2)._blend.explained > 0.8
    assert model.fit(X, groups % 2, groups)._blend.explained < 0.05


@every_estimator
def test_groups_of_one_row_are_no_groups(estimator):
    X, y = table()
    alone = outputs(estimator, X, y, np.arange(90)[::-1])
    np.testing.assert_array_equal(alone, outputs(estimator, X, y))


@pytest.mark.parametrize(
    "rename",
    [
        lambda codes: -1000 * codes + 0.5,
        lambda codes: [f"patient {code}" for code in codes],
        lambda codes: [code // 2 if code % 2 else str(code // 2) for code in codes],
        lambda codes: [divmod(code, 7) for code in codes],
        lambda codes: pd.Series(codes, index=codes[::-1], dtype="category"),
        lambda codes: pd.array(codes, dtype="Int64"),
        lambda codes: codes.astype("datetime64[D]"),
    ],
    ids=["floats", "text", "mixed", "tuples", "categories", "nullable", "dates"],
)
def test_the_groups_names_change_nothing(rename):
    X, y = table()
    codes, model = np.arange(90) // 4, SPCA("lossless")
    named = model.fit_transform(X, y, groups=rename(codes))
    np.testing.assert_array_equal(named, model.fit(X, y, codes).transform(X))


@pytest.mark.parametrize("estimator", [KNN(3), LDA(), MMI(), ISONLFS(), AutoTransform()], ids=repr)
@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (np.arange(89), r"each of the 90 rows; its shape is \(89,\)"),
        (np.zeros((90, 2)), "its shape is"),
        ("patient", "its shape is"),
        ([[1]] * 90, "one label a row"),
        (np.append(np.arange(89), np.nan), "missing .* in 1 of the 90"),
        (["a"] * 88 + [np.nan, None], "missing .* in 2 of the 90"),
        (pd.Series([1] * 89 + [None], dtype="Int64"), "missing"),
    ],
    ids=["short", "wide", "a name", "lists", "NaN", "NaN among text", "NA"],
)
def test_bad_groups_are_refused(estimator, groups, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(*table(), groups)


@every_estimator
@pytest.mark.parametrize("n_groups", [1, 3], ids=["one group", "one group a class"])
def test_groups_that_cannot_be_held_out_are_refused_by_name(estimator, n_groups):
    X, y = table()
    with pytest.raises(InputError, match=f"{type(estimator).__name__} cannot respect groups"):
        outputs(estimator, X, y, y % n_groups)


@pytest.mark.filterwarnings("ignore:n_components='lossless'")
@every_estimator
@pytest.mark.parametrize("n_groups", [2, 30])
def test_a_class_in_one_group_is_named(estimator, n_groups):
    X, y = table()
    groups = np.where(y == 2, 0, np.arange(90) // 3 % n_groups)
    with pytest.warns(UserWarning, match=f"{type(estimator).__name__} .* lie in one: 'c'"):
        found = outputs(estimator, X, np.array(["a", "b", "c"])[y], groups)
    assert np.isfinite(found).all() and np.ptp(found, axis=0).any()


def test_lossless_keeps_everything_if_no_group_can_be_spared():
    X, y = table()
    groups = np.where(y == 2, np.arange(90) % 2, y)
    with pytest.warns(UserWarning) as caught:
        assert SPCA("lossless").fit(X, y, groups).n_components_ == 6
    assert "untested" in str(caught[-1].message)


class Spread(criteria.Criterion):
    """A user's criterion, which knows nothing of groups."""

    def evaluate(self, z, labels, weights):
        return criteria.Evaluation(-np.square(z).mean(), -2 * z / z.size)


@pytest.mark.parametrize("criterion", [criteria.SpanBound(), criteria.RadiusMargin(), Spread()])
def test_a_criterion_that_cannot_take_groups_is_named(criterion):
    X, y = table()
    model = LearnedTransform(Linear(2, unit_rows=True), criterion, max_iter=3)
    with pytest.raises(InputError, match=f"LearnedTransform .* {type(criterion).__name__} "):
        model.fit_transform(X, y, groups=np.arange(90) // 4)


def test_a_criterion_that_declares_it_is_handed_the_groups():
    class Aware(Spread):
        respects_groups = True

        def start(self, z, labels):
            handed.append(self.groups_)
            return super().start(z, labels)

    handed, (X, y) = [], table()
    model = LearnedTransform(Linear(2, unit_rows=True), Aware())
    model.fit(X, y, ["b", "a"] * 45).fit(X, y)
    assert handed[0].tolist() == [0, 1] * 45 and handed[1] is None


PUBLIC = [getattr(optifeat, name) for name in optifeat.__all__ if name[0].isupper()]
TAKING_NO_GROUPS = [
    kind
    for kind in [*PUBLIC, NCA, PLS, LFDA, KernelLDA]
    if hasattr(kind, "holds_rows_out") and not has_fit_parameter(kind, "groups")
]


@pytest.mark.parametrize("kind", TAKING_NO_GROUPS)
def test_groups_are_refused_where_they_are_not_taken(kind):
    (X, y), groups = table(), np.arange(90) // 3
    with pytest.raises(TypeError, match="groups"):
        kind().fit_transform(X, y, groups=groups)
    assert kind.holds_rows_out == (kind in (MTR, SVMFeatureSelector, NCA))
    if kind.holds_rows_out:
        with config_context(enable_metadata_routing=True):
            with pytest.raises(UnsetMetadataPassedError, match=kind.__name__):
                make_pipeline(kind(), KNN()).fit(X, y, groups=groups)
            declining = kind(2).set_fit_request(groups=False)
            assert make_pipeline(declining, KNN()).fit(X, y, groups=groups).score(X, y) > 0.6


def test_the_split_of_rows_given_three_times_is_that_of_rows_given_once():
    X, y = table()
    once = metrics.information_split(X, y).gaussian
    assert metrics.information_split(X[THRICE], y[THRICE]).gaussian > once + 0.1
    grouped = metrics.information_split(X[THRICE], y[THRICE], groups=THRICE)
    assert grouped.gaussian == pytest.approx(once)


def test_algorithm_risk_refuses_a_splitter_that_parts_groups():
    with pytest.raises(InputError, match="both sides"), pytest.warns(match="ignored by KFold"):
        metrics.algorithm_risk(*table(), KNN(), cv=KFold(), groups=np.arange(90) % 30)


@pytest.mark.parametrize("transform", [LDA(), SPCA(), ISONLFS(), AutoTransform(), TRANSFORMS[-1]])
def test_pipelines_hand_groups_on_by_name_and_by_routing(transform):
    X, y = (column[THRICE] for column in table())
    pipeline = make_pipeline(transform, KNN())
    train = next(GroupKFold(2).split(X, y, THRICE))[0]
    by_name = {f"{name}__groups": THRICE[train] for name in pipeline.named_steps}
    expected = clone(pipeline).fit(X[train], y[train], **by_name)
    assert expected[-1].n_neighbors_ > 1
    with config_context(enable_metadata_routing=True):
        pipeline[-1].set_fit_request(groups=True)  # The transform asks by default.
        routed = cross_validate(
            pipeline, X, y, cv=GroupKFold(2), params={"groups": THRICE}, return_estimator=True
        )["estimator"][0]
    np.testing.assert_array_equal(routed[0].transform(X), expected[0].transform(X))
    assert routed[-1].n_neighbors_ == expected[-1].n_neighbors_


@pytest.mark.parametrize(
    "score", [metrics.mutual_information, metrics.bayes_loss, metrics.loss_sensitivity]
)
def test_scores_of_rows_given_three_times_are_those_of_rows_given_once(score):
    X, y = table()
    once = pytest.approx(score(X, y), rel=0.1)
    assert score(X[THRICE], y[THRICE], groups=THRICE) == once != score(X[THRICE], y[THRICE])
    with pytest.raises(InputError, match=f"{score.__name__} cannot respect groups"):
        score(X, y, groups=np.zeros(90))


@pytest.mark.parametrize("routing", [False, True])
def test_algorithm_risk_keeps_groups_whole_and_hands_them_on(routing):
    X, y = table()
    rows = np.tile(np.arange(90), 3)
    nearest = KNeighborsClassifier(1)
    assert metrics.algorithm_risk(X[rows], y[rows], nearest) == 0
    scaled = make_pipeline(StandardScaler(), "passthrough", LDA())
    with config_context(enable_metadata_routing=routing):
        assert metrics.algorithm_risk(X[rows], y[rows], nearest, groups=rows) > 0.2
        with pytest.raises(InputError, match="LDA cannot respect groups"):
            metrics.algorithm_risk(X, y, nearest, scaled, cv=2, groups=np.arange(90) // 45)
