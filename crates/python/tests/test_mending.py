"""Outside scores, and corrections."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from tutelage import MilClassifier


def ridge():
    return MilClassifier(method="ridge", c=1, gamma=0.1)


def test_evidence_finds_wrong_labels_however_its_columns_are_named(web):
    def suspicion(evidence):
        model = MilClassifier(method="teacher", audit=True)
        audit = model.fit(web.features, web.queries, evidence=evidence).audit_
        return pd.DataFrame(audit).sort_values("row")["suspicion"]

    classes, is_wrong = np.unique(web.queries), web.queries != web.truth
    scores = (web.truth[:, None] == classes) + np.random.default_rng(0).normal(0, 0.2, (120, 4))
    found = suspicion(scores)
    assert roc_auc_score(is_wrong, found) > max(0.95, roc_auc_score(is_wrong, suspicion(None)))
    shuffled = suspicion(pd.DataFrame(scores, columns=classes).iloc[:, ::-1])
    assert list(shuffled) == pytest.approx(list(found), abs=1e-4)
    with pytest.raises(ValueError, match="a column for each of the 4 labels"):
        suspicion(scores[:, 1:])


def test_an_audit_writes_its_page_for_review(web, tmp_path):
    model = ridge().set_params(audit=tmp_path / "review.html")
    worst = model.fit(web.features, web.queries, privileged=web.captions).audit_[0]
    assert web.captions[worst["row"]] in (tmp_path / "review.html").read_text("utf-8")


def test_corrections_relabel_and_drop_rows(web, tmp_path):
    X, y = web.features, np.unique(web.queries, return_inverse=True)[1]
    (tmp_path / "corrections.csv").write_text("row,label\n1,\n2,3\n120,0\n")
    expected = ridge().fit(X, y, corrections=tmp_path / "corrections.csv")
    model = ridge().fit(X, y, corrections={0: None, 1: 3, 119: 0})
    assert model.report_["rows"] == 119
    assert_array_equal(model.decision_function(X), expected.decision_function(X))

    mended = np.r_[3, y[2:119], 0]
    plain = MilClassifier(method="svm", preset="paper", gamma=0.1)
    scores = plain.fit(X, y, corrections={0: None, 1: 3, 119: 0}).decision_function(X)
    assert_array_equal(scores, plain.fit(X[1:], mended).decision_function(X))


def test_a_correction_may_bring_a_new_class(web):
    y = np.unique(web.queries, return_inverse=True)[1]
    model = ridge().fit(web.features, y, corrections=dict.fromkeys(range(9), -1))
    assert_array_equal(model.classes_, [-1, 0, 1, 2, 3], strict=True)


def test_corrections_never_land_on_another_row(web):
    X, y = web.features, web.queries
    for row, message in (-1, "position from 0"), (120, "not in the data"):
        with pytest.raises(ValueError, match=message):
            ridge().fit(X, y, corrections={row: None})
    with pytest.raises(ValueError, match="renumber the rows"):
        cross_val_score(ridge(), X, y, params={"corrections": {0: None}}, error_score="raise")
