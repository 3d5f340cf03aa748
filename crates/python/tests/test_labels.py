"""A label stays one label, whatever its type and whoever has renumbered it."""

import enum

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import KFold, cross_val_predict

from tutelage import MilClassifier, TreeDictionaryClassifier

KINDS = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 3)) + 6 * np.eye(3)[KINDS]
NAMES = np.array(["café", "dog", "fox"])
Animal = enum.Enum("Animal", {"CAFE": "café", "DOG": "dog", "FOX": "fox"}, type=str)


def svm(**parameters):
    return MilClassifier(method="svm", kernel="linear", c=1, **parameters)


@pytest.mark.parametrize(
    "store",
    [
        np.char.encode,
        lambda y: [label.encode() for label in y],
        lambda y: pd.Series([label.encode() for label in y]),
        lambda y: [label.encode() if at % 2 else label for at, label in enumerate(y)],
        lambda y: list(map(Animal, y)),
        lambda y: pd.Series(map(Animal, y), dtype=object),
        lambda y: y.astype(np.dtypes.StringDType()),
        pd.Categorical,
    ],
)
def test_every_type_of_string_is_its_text(store, tmp_path):
    y = store(NAMES[KINDS])
    model = svm(background=y[0]).fit(X, y)
    assert model.score(X, NAMES[KINDS]) == 1
    model.save(tmp_path / "model")
    loaded = MilClassifier.load(tmp_path / "model")
    assert_array_equal(loaded.classes_, NAMES)
    assert loaded.score(X, y) == 1


def test_truth_values_are_zero_and_one():
    truths, numbers = KINDS == 1, (KINDS == 1).astype(int)
    assert svm().fit(X, truths).score(X, numbers) == svm().fit(X, numbers).score(X, truths) == 1
    assert_array_equal(svm(positive=1).fit(X, truths).predict(X), truths, strict=True)


def test_a_dictionary_is_scored_by_the_same_rules(tmp_path):
    TreeDictionaryClassifier(atoms=4).fit(X, KINDS == 1).save(tmp_path / "model")
    model = TreeDictionaryClassifier.load(tmp_path / "model")
    assert model.score(X, KINDS == 1) == model.score(X, KINDS % 2) == 1
    with pytest.raises(ValueError, match="none of the true labels"):
        model.score(X, NAMES[KINDS])


@pytest.mark.parametrize(
    ("first", "later"), [(np.char.encode(NAMES)[KINDS], NAMES[KINDS]), (KINDS == 1, KINDS % 2)]
)
def test_an_update_keeps_the_type_of_the_labels(first, later):
    model = TreeDictionaryClassifier(atoms=4).fit(X, first).partial_fit(X, later)
    assert_array_equal(model.predict(X), first, strict=True)


def test_spellings_of_one_label_are_one_class():
    y = np.where(np.arange(60) < 30, NAMES[KINDS], np.char.add("\ufeff", NAMES[KINDS]))
    assert_array_equal(svm().fit(X, y).predict(X), NAMES[KINDS])


def test_ambiguous_and_foreign_labels_are_refused():
    with pytest.raises(ValueError, match=r"1\.10"):
        svm().fit(X, np.array(["1.1", "1.10", "1.2"])[KINDS])
    with pytest.raises(ValueError, match="none of the true labels"):
        svm().fit(X, NAMES[KINDS]).score(X, KINDS)


def test_nameless_columns_are_the_programs(program, tmp_path):
    Y = np.column_stack([np.zeros(60), KINDS == 0, KINDS != 2]).astype(int)
    model = svm().fit(X, Y)
    assert_array_equal(model.classes_, [0, 1, 2])
    assert_array_equal(svm(positive=1).fit(X, Y).predict(X) == "1", Y[:, 1])
    model.save(tmp_path / "python.model")
    program("train --features X.npy --labels Y.npy --model cli.model", X=X, Y=Y)
    for name in "python.model", "cli.model":
        loaded = MilClassifier.load(tmp_path / name)
        assert (list(loaded.classes_), loaded.score(X, Y)) == ([2, 3], 1)


@pytest.mark.parametrize("labels", [np.array([1, 2, 3]), np.array([-1, 0, 1]), NAMES])
@pytest.mark.parametrize(
    "make",
    [
        lambda labels: svm(background=labels[1]),
        lambda labels: svm(class_weight={labels[1]: 0.001}),
        lambda labels: TreeDictionaryClassifier(
            atoms=4, tree=[f"a > {labels[0]}", f"b > {labels[1]}", f"b > {labels[2]}"]
        ),
    ],
)
def test_cross_val_predict_leaves_each_label_its_role(make, labels):
    y, folds = labels[KINDS], list(KFold(2).split(X))
    found = cross_val_predict(make(labels), X, y, cv=folds, method="predict_proba")
    for train, test in folds:
        expected = make(labels).fit(X[train], y[train]).predict_proba(X[test])
        assert_array_equal(found[test], expected)


@pytest.mark.parametrize(
    "ensemble",
    [
        lambda model: VotingClassifier([("svm", model)]),
        lambda model: StackingClassifier([("svm", model)], cv=2),
        lambda model: BaggingClassifier(model, 1, bootstrap=False),
    ],
)
def test_an_ensemble_leaves_the_background_its_role(ensemble):
    fitted = ensemble(svm(background=1)).fit(X, KINDS + 1)
    assert [entry["label"] for entry in fitted.estimators_[0].report_["classes"]] == ["2", "3"]
    assert fitted.score(X, KINDS + 1) == fitted.estimators_[0].score(X, KINDS) == 1


def test_workers_are_never_left_to_guess_a_label():
    options = {"cv": 2, "method": "predict_proba", "n_jobs": 2}
    with joblib.parallel_config(backend="threading"):
        assert cross_val_predict(svm(background=1), X, KINDS, **options).shape == (60, 3)
        with pytest.raises(ValueError, match="numbers the labels from 0"):
            cross_val_predict(svm(background=1), X, KINDS + 1, **options)
