import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import get_scorer
from sklearn.svm import SVC

from tutelage import MilClassifier, compare


def svm(**parameters):
    return MilClassifier(method="svm", **parameters)


def test_the_plain_svm_is_libsvms(web):
    X, y = web.features, web.queries == "parade"
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = svm(preset="paper", gamma=0.1, c=2, tol=1e-6).fit(X, y, weights)
    theirs = SVC(gamma=0.1, C=2, tol=1e-6).fit(X, y, weights)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    assert not hasattr(ours, "predict_proba")


def test_a_weight_is_a_number_of_copies_where_no_folds_are_drawn(web):
    copies = np.random.default_rng(0).integers(4, size=len(web.queries))

    def scores(*data):
        return svm(preset="paper", gamma=0.1, tol=1e-6).fit(*data).decision_function(web.target)

    repeated = scores(web.features.repeat(copies, axis=0), web.queries.repeat(copies))
    assert_allclose(scores(web.features, web.queries, copies), repeated, atol=1e-4)


@pytest.mark.parametrize(
    "store",
    [
        np.asfortranarray,
        np.float32,
        lambda X: np.asfortranarray(X, np.float32),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.astype(">f8"),
        np.ndarray.tolist,
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Float64"),
    ],
)
def test_storage_makes_no_difference(web, store):
    def scores(X):
        return svm(tol=1e-6).fit(X, web.queries).decision_function(X)

    assert_allclose(scores(store(web.features)), scores(web.features), atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_numpy_makes_no_copy(dtype, order):
    X = np.random.default_rng(0).normal(size=(200, 2000)).astype(dtype, order)
    tracemalloc.start()
    svm(preset="paper").fit(X, X[:, 0] > 0).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_a_frames_columns_are_matched_by_name(web):
    frame = pd.DataFrame(web.features, columns=list("abcdefgh"))
    model = svm().fit(frame, web.queries)
    assert list(model.feature_names_in_) == list("abcdefgh")
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(web.features))
    with pytest.raises(ValueError, match='no column is called "c"'):
        model.predict(frame.drop(columns="c"))


def test_a_frames_further_columns_may_hold_text(web):
    frame, target = (pd.DataFrame(X, columns=list("abcdefgh")) for X in (web.features, web.target))

    def scores(extend):
        validation = extend(target), web.queries
        model = svm().fit(frame, web.queries, target=extend(target), validation=validation)
        return model.decision_function(extend(frame))

    assert_array_equal(scores(lambda X: X.assign(video="clip")), scores(lambda X: X))
    with pytest.raises(ValueError, match="the column 'video' must hold numbers"):
        svm().fit(frame.assign(video="clip"), web.queries)


def test_balanced_classes_count_weights_as_copies(web):
    X, y = web.features, web.queries == "parade"
    copies = np.where(y, 9, 1) + np.arange(len(y)) % 2

    def scores(*data):
        model = svm(preset="paper", gamma=0.1, tol=1e-6, class_weight="balanced")
        return model.fit(*data).decision_function(web.target)

    repeated = scores(X.repeat(copies, axis=0), y.repeat(copies))
    assert_allclose(scores(X, y, copies), repeated, atol=1e-4)


@pytest.mark.parametrize("store", [list, np.array, pd.Series, pd.DataFrame])
def test_captions_are_a_privileged_view(web, store):
    def fit(captions):
        return MilClassifier(method="smil").fit(web.features, web.queries, privileged=captions)

    model, expected = fit(store([None, *web.captions[1:]])), fit(["", *web.captions[1:]])
    assert model.report_["method"] == "sMIL-PI"
    assert model.report_ == expected.report_


@pytest.mark.parametrize("pair", [(0, 1), (1, -1), ("10", "9"), (True, False), (2.0, 1.0)])
@pytest.mark.parametrize("positive", [None, 0, 1])
def test_two_labels_keep_their_type_and_scikit_learns_order(pair, positive):
    X = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[-3], [3]], 20, axis=0)
    y = np.repeat(pair, 20)
    model = svm(positive=None if positive is None else pair[positive]).fit(X, y)
    assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert_array_equal(model.predict(X), y, strict=True)
    assert_array_equal(model.decision_function(X) > 0, y == model.classes_[1])
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


@pytest.mark.parametrize("label", ["parade", "birthday"])
def test_one_label_against_the_rest(web, label):
    model = svm(positive=label).fit(web.features, web.truth)
    assert list(model.classes_) == sorted(["other", label])
    is_right = (model.predict(web.features) == label) == (web.truth == label)
    assert model.score(web.features, web.truth) == is_right.mean()
    truth = np.where(web.truth == label, label, "other")
    assert get_scorer("roc_auc")(model, web.features, truth) > 0.9


def test_the_background_has_a_column(web):
    model = svm(background="parade").fit(web.features, web.truth)
    predicted = model.predict(web.test_features)
    assert "parade" in predicted
    for scores in model.decision_function, model.predict_proba:
        assert_array_equal(model.classes_[scores(web.test_features).argmax(axis=1)], predicted)


def test_several_labels_a_row(web):
    Y = np.column_stack([web.features[:, :2] > 0, np.zeros(len(web.features))]).astype(int)
    model = svm(kernel="linear").fit(web.features, Y)
    predicted = model.predict(web.features)
    assert (predicted == Y).mean() > 0.95
    assert_array_equal(model.decision_function(web.features) > 0, predicted)
    assert model.score(web.features, Y) == (predicted == Y).all(axis=1).mean()


def test_validation_rows_replace_the_folds(web):
    validation = web.test_features, web.test_labels
    model = MilClassifier().fit(web.features, web.queries, validation=validation)
    assert model.report_["search"]["folds"] == 1


def test_the_audit_ranks_wrong_labels_first(web):
    model = svm(audit=True).fit(web.features, web.queries, privileged=web.privileged)
    is_wrong = (web.queries != web.truth)[[verdict["row"] for verdict in model.audit_]]
    assert is_wrong[:20].mean() > is_wrong.mean() > is_wrong[-20:].mean()


def test_a_pickle_gives_the_same_bits(web):
    model = svm().fit(web.features, web.queries)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_proba(web.target), model.predict_proba(web.target))


def test_compare_tries_each_input(web):
    found = compare(web.features, web.queries, privileged=web.captions, method="svm")
    names = [entry["name"] for entry in found["entries"]]
    assert names == ["svm", "svm + privileged", "svm + privileged, shuffled"]


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"method": "best"}, {}, "method must be one of"),
        ({"bag_size": -1}, {}, "bag_size must be a whole number"),
        ({"c": "high"}, {}, "c must be a number, not high"),
        ({"memory": "lots"}, {}, "lots"),
        ({"n_jobs": 0}, {}, "n_jobs"),
        ({}, {"y": ["a", None] * 60}, "row 2 has no label"),
        ({}, {"y": [1.0, np.nan] * 60}, "row 2 has no label"),
        ({}, {"y": pd.Series(["a", None] * 60, dtype="string")}, "row 2 has no label"),
        ({}, {"bags": [1, None] * 60}, "row 2 has no id"),
        ({}, {"privileged": ["too few"]}, "captions, one for each row"),
        ({}, {"target": np.ones((3, 2))}, "columns of the target: found 2, expected 8"),
    ],
)
def test_bad_input_is_a_value_error(web, parameters, arguments, message):
    with pytest.raises(ValueError, match=message):
        MilClassifier(**parameters).fit(**{"X": web.features, "y": web.queries, **arguments})
