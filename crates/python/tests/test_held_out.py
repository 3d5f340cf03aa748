"""Figures and pages, which are the program's."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import f1_score

from tutelage import MilClassifier, TreeDictionaryClassifier, compare, cross_validate


def test_cross_validation_is_the_programs(program, web, tmp_path):
    X, y, groups = web.features, web.queries, np.arange(120) // 3
    model, page = MilClassifier(method="ridge", memory="1G"), tmp_path / "page.html"
    found = cross_validate(model, X, y, groups=groups, folds=3, report=page)
    files = "--features X.npy --labels y.txt --groups g.npy"
    options = "--method ridge --memory 1G --folds 3 --json"
    printed = json.loads(program(f"cross-validate {files} {options}", X=X, y=y, g=groups).stdout)
    assert (found["accuracy"], found["folds"]) == (printed["accuracy"], printed["folds"])
    assert "Confusion matrix" in page.read_text("utf-8")
    assert not hasattr(model, "classes_")

    held_out = found["out_of_fold"]
    assert np.mean(held_out["labels"] == y) == pytest.approx(found["accuracy"])
    assert not np.ptp(held_out["fold"].reshape(40, 3), axis=1).any()
    for measure in "scores", "probabilities":
        assert_array_equal(held_out["classes"][held_out[measure].argmax(1)], held_out["labels"])


def test_bags_are_held_out_whole_and_one_of_no_weight_has_no_label(web):
    bags, y = web.features.reshape(24, 5, 8), web.queries[::5] == "parade"
    weights = np.arange(24) > 0
    found = cross_validate(MilClassifier(method="smil"), bags, y, sample_weight=weights, folds=2)
    labels, scores = found["out_of_fold"]["labels"], found["out_of_fold"]["scores"]
    assert found["count"] == 23
    assert_array_equal(labels.mask, ~weights)
    assert_array_equal(labels[1:], scores[1:] > 0)


def test_evaluate_agrees_with_scikit_learn(web, tmp_path):
    model = MilClassifier(method="ridge").fit(web.features, web.queries)
    X, y = web.test_features, web.test_labels
    found = model.evaluate(X, y, report=tmp_path / "page.html")
    assert found["macro_f1"] == pytest.approx(f1_score(y, model.predict(X), average="macro"))
    assert "Confusion matrix" in (tmp_path / "page.html").read_text("utf-8")


def test_a_dictionary_is_cross_validated_and_evaluated(venues):
    model = TreeDictionaryClassifier(tree=venues.tree, atoms=8)
    X, y = venues.views, venues.labels
    found = cross_validate(model, X, y, groups=np.arange(180) // 3, folds=2)
    held_out = found["out_of_fold"]
    assert np.mean(held_out["labels"] == y) == pytest.approx(found["accuracy"])
    assert not np.ptp(held_out["fold"].reshape(60, 3), axis=1).any()
    figures = model.fit(X, y).evaluate(X, y)
    assert figures["accuracy"] == pytest.approx(model.score(X, y))
    assert figures["level_accuracy"][0] >= figures["accuracy"]


def test_compare_writes_its_page(web, tmp_path):
    compare(web.features, web.queries, method="ridge", report=tmp_path / "page.html")
    assert "Comparison of methods" in (tmp_path / "page.html").read_text("utf-8")
