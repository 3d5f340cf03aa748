"""Bags in each form that people hold them in, and scores that count bags."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score

from tutelage import MilClassifier


def smil():
    return MilClassifier(method="smil", c=1, gamma=0.1, tol=1e-6)


@pytest.fixture(scope="module")
def clips(web):
    """24 clips of five frames, a label for each, and each frame's clip."""
    return web.features.reshape(24, 5, 8), web.queries[::5], np.arange(120) // 5


def as_frames(bags):
    """Every other frame has its columns in reverse."""
    frames = [pd.DataFrame(bag, columns=list("abcdefgh")) for bag in bags]
    return [frame.iloc[:, ::-1] if at % 2 else frame for at, frame in enumerate(frames)]


def test_bags_are_predicted_and_scored_as_a_whole(web):
    bags = -(np.arange(len(web.queries)) // 5)
    model = MilClassifier(method="smil").fit(web.features, web.queries, bags=bags)
    is_right = model.predict(web.features, bags=bags) == web.queries[::5]
    assert model.score(web.features, web.queries, bags=bags) == is_right.mean()
    weighted = model.score(web.features, web.queries, -bags, bags=bags)
    assert weighted == pytest.approx(np.average(is_right, weights=-bags[::5]))


@pytest.mark.parametrize(
    "store",
    [
        np.asarray,
        list,
        np.ndarray.tolist,
        as_frames,
        lambda bags: pd.Series(list(bags)),
        lambda bags: list(map(sparse.csr_array, bags)),
    ],
)
def test_every_form_of_bags_is_rows_with_ids(web, clips, store):
    bags, y, ids = clips
    expected = smil().fit(web.features, web.queries, bags=ids)
    model = smil().fit(store(bags), y)
    scores = expected.decision_function(web.features, ids)
    assert_allclose(model.decision_function(store(bags)), scores, atol=1e-4)
    assert model.score(store(bags), y) == expected.score(web.features, web.queries, bags=ids)


def test_every_argument_follows_bags_of_different_sizes(web):
    starts = np.flatnonzero(np.isin(np.arange(120) % 10, [0, 3]))
    ids, y = np.searchsorted(starts, np.arange(120), "right") - 1, web.queries[starts]
    weights, titles = 1.0 + np.arange(24) % 3, web.captions[starts]

    def cut(rows):
        return np.split(rows, starts[1:])

    for of_bags, of_rows in [
        (titles, titles[ids]),
        (cut(web.captions), web.captions),
        (cut(web.privileged), web.privileged),
        (web.privileged[starts], web.privileged[starts][ids]),
    ]:
        extra = {"target": cut(web.target), "validation": (cut(web.features), y)}
        model = smil().fit(cut(web.features), y, weights, privileged=of_bags, **extra)
        extra = {"target": web.target, "validation": (web.features, web.queries, ids), "bags": ids}
        expected = smil().fit(web.features, web.queries, weights[ids], privileged=of_rows, **extra)
        assert model.report_ == expected.report_


def test_rows_with_ids_take_one_label_a_bag(web, clips):
    bags, y, ids = clips
    assert smil().fit(web.features, y, bags=ids).report_ == smil().fit(bags, y).report_
    with pytest.raises(ValueError, match="two readings"):
        smil().fit(web.features, y, bags=ids[::-1])


@pytest.mark.parametrize("store", [np.asarray, list])
def test_scorers_and_splitters_count_bags(clips, store):
    bags, y, _ = clips
    folds = list(StratifiedKFold(2).split(bags, y))
    models = [(smil().fit(bags[train], y[train]), test) for train, test in folds]
    accuracies = [np.mean(model.predict(bags[test]) == y[test]) for model, test in models]
    for scoring in None, "accuracy":
        assert list(cross_val_score(smil(), store(bags), y, cv=2, scoring=scoring)) == accuracies
    probabilities = cross_val_predict(smil(), store(bags), y, cv=2, method="predict_proba")
    for model, test in models:
        assert_array_equal(probabilities[test], model.predict_proba(bags[test]))


@pytest.mark.parametrize(("is_routed", "scoring"), [(False, None), (True, "accuracy")])
def test_no_score_counts_rows_in_silence(web, clips, is_routed, scoring):
    options = {"params": {"bags": clips[2]}, "scoring": scoring, "cv": 2}
    with (
        sklearn.config_context(enable_metadata_routing=is_routed),
        pytest.warns(UserWarning, match="count rows and not bags"),
    ):
        cross_val_score(smil(), web.features, web.queries, **options)


def test_a_key_row_is_the_one_that_made_its_bag_positive():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    bags = [rng.normal(size=(2 + number % 5, 3)) for number in range(40)]
    needles = np.array([rng.integers(len(bag)) for bag in bags])
    for bag, needle, label in zip(bags, needles, y, strict=True):
        bag[needle] += 8 * label
    model = MilClassifier(method="mi-svm", positive=1).fit(bags, y)
    assert_array_equal(model.key_rows(bags)[y == 1], needles[y == 1])
    rows, ids = np.vstack(bags), np.repeat(range(40), list(map(len, bags)))
    expected = [bag[key] for bag, key in zip(bags, model.key_rows(bags), strict=True)]
    assert_array_equal(rows[model.key_rows(rows, ids)], expected)


def test_rows_can_be_asked_for(web, clips, tmp_path):
    smil().fit(*clips[:2]).save(tmp_path / "model")
    model = MilClassifier.load(tmp_path / "model")
    with pytest.warns(UserWarning, match="single rows"):
        assert "count single rows" in model.evaluate(web.features, web.queries)["notes"][-1]
    with pytest.warns(UserWarning, match="single rows") as caught:
        scores = model.decision_function(web.features)
    assert caught[0].filename == __file__
    assert_array_equal(model.decision_function(web.features, range(120)), scores)


@pytest.mark.parametrize(
    ("second", "arguments", "message"),
    [
        (np.ones((0, 3)), {}, "bag 2 has no rows"),
        (np.ones((2, 4)), {}, "columns of bag 2: found 4, expected 3"),
        (np.ones(3), {}, "bag 2 must be a matrix"),
        (np.ones((2, 3)), {"y": [0, 0, 1, 1]}, "labels, one for each bag: found 4, expected 2"),
        (np.ones((2, 3)), {"bags": [0, 1]}, "list of bags already"),
        (np.ones((2, 3)), {"privileged": [np.ones((1, 2)), np.ones((3, 2))]}, "as many rows"),
    ],
)
def test_bad_bags_are_named(second, arguments, message):
    with pytest.raises(ValueError, match=message):
        smil().fit([np.zeros((2, 3)), second], **{"y": [0, 1], **arguments})
