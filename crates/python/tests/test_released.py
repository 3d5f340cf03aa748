"""Pickles from version 0.1.0, each with its training data and what it answered there."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(
    "name", ["labels", "positive", "truth-values", "label-columns", "dictionary"]
)
def test_a_released_pickle_answers_as_it_did(name):
    record = pickle.loads((Path(__file__).parent / "released" / f"{name}.pickle").read_bytes())
    model, X, y = record["model"], pd.DataFrame(record["rows"], columns=list("abcd")), record["y"]
    for estimator in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(estimator.predict(X), record["labels"], strict=True)
        assert_allclose(estimator.predict_proba(X), record["probabilities"], atol=1e-5)
        assert estimator.score(X, y) == record["score"]
    assert sklearn.clone(model).fit(X, y).score(X, y) > 0.8
