"""Searches and cross-validation, in one process and on a cluster."""

import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, ShuffleSplit, StratifiedGroupKFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tutelage import MilClassifier, Target


@pytest.fixture(autouse=True)
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def smil():
    return MilClassifier(method="smil", memory="64M")


def in_pipeline(estimator):
    return Pipeline([("scale", StandardScaler()), ("svm", estimator)], transform_input=["target"])


def test_folds_cut_the_privileged_view_and_the_bags_but_not_the_target(web):
    X, y, bags = web.features, web.queries, np.arange(len(web.queries)) // 5
    assert len(web.target) == len(X)
    params = {"privileged": list(web.captions), "bags": bags, "target": Target(web.target)}
    folds = cross_validate(
        in_pipeline(smil()),
        X,
        y,
        cv=StratifiedGroupKFold(2),
        params={**params, "groups": bags},
        return_estimator=True,
        return_indices=True,
    )
    train, test = folds["indices"]["train"][0], folds["indices"]["test"][0]
    scale = StandardScaler().fit(X[train]).transform
    inputs = {"privileged": web.captions[train], "bags": bags[train], "target": scale(web.target)}
    expected = smil().fit(scale(X[train]), y[train], **inputs)
    assert folds["estimator"][0]["svm"].report_ == expected.report_
    assert folds["test_score"][0] == expected.score(scale(X[test]), y[test], bags=bags[test])


@pytest.mark.parametrize("is_routed", [True, False])
def test_a_bare_target_is_never_cut(web, is_routed):
    def first_fold(target):
        options = {"cv": 2, "params": {"target": target}, "return_estimator": True}
        folds = cross_validate(smil(), web.features, web.queries, **options)
        return folds["estimator"][0].report_

    with sklearn.config_context(enable_metadata_routing=is_routed):
        assert first_fold(web.target[1:]) == first_fold(Target(web.target[1:]))
        with pytest.raises(ValueError, match=r"pass target=tutelage\.Target"):
            first_fold(web.target)


def test_groups_reach_the_search_within_each_fold():
    # Each recording's rows are alike and share a label, which nothing else predicts.
    rng, groups = np.random.default_rng(0), np.arange(360) // 6
    X, y = rng.normal(size=(60, 10))[groups] + 0.3 * rng.normal(size=(360, 10)), groups % 2

    def best_score(model):
        return max(trial["score"] for trial in model.report_["search"]["trials"])

    options = {"params": {"groups": groups}, "return_estimator": True}
    folds = cross_validate(MilClassifier(), X, y, cv=StratifiedGroupKFold(2), **options)
    assert max(map(best_score, folds["estimator"])) < 0.8
    assert best_score(MilClassifier().fit(X, y)) > 0.9


def test_no_rows_skip_a_pipelines_steps(web):
    X, y, test = web.features, web.queries, (web.test_features, web.test_labels)
    apart = {"X_val": test[0], "y_val": test[1]}
    for inputs in {"target": Target(web.target)}, {"validation": test}, apart:
        with pytest.raises(ValueError, match="transform_input"):
            make_pipeline(StandardScaler(), smil()).fit(X, y, **inputs)
        make_pipeline("passthrough", smil()).fit(X, y, **inputs)

    pipeline = make_pipeline(StandardScaler(), smil(), transform_input=["X_val"]).fit(X, y, **apart)
    scale = StandardScaler().fit(X).transform
    expected = smil().fit(scale(X), y, validation=(scale(test[0]), test[1]))
    assert pipeline[-1].report_ == expected.report_


@pytest.mark.parametrize("is_nested", [False, True])
def test_folds_cut_a_precomputed_privileged_kernel_both_ways(web, is_nested):
    X, y, kernel = web.features, web.queries, rbf_kernel(web.privileged)
    model = smil().set_params(privileged_kernel="precomputed", c=1, gamma=0.1)
    searched = GridSearchCV(model, {"c": [1]}, cv=2, error_score="raise") if is_nested else model
    options = {"return_estimator": True, "return_indices": True, "params": {"privileged": kernel}}
    folds = cross_validate(searched, X, y, cv=ShuffleSplit(1, random_state=0), **options)
    train, fitted = folds["indices"]["train"][0], folds["estimator"][0]
    expected = model.fit(X[train], y[train], privileged=kernel[np.ix_(train, train)])
    assert (fitted.best_estimator_ if is_nested else fitted).report_ == expected.report_


def test_a_cluster_gives_the_result_of_one_process(web, cluster):
    def search(n_jobs):
        grid = GridSearchCV(smil(), {"c": [0.1, 1, 10], "bag_size": [3, 5]}, cv=3, n_jobs=n_jobs)
        return grid.fit(
            web.features, web.queries, privileged=web.captions, target=Target(web.target)
        )

    def native_threads():
        names = [task.joinpath("comm").read_text() for task in Path("/proc/self/task").iterdir()]
        return names.count("tutelage\n")

    with joblib.parallel_config(backend="dask"):
        spread = search(n_jobs=-1)
    alone = search(n_jobs=1)
    for column in "split0_test_score", "mean_test_score":
        assert_array_equal(spread.cv_results_[column], alone.cv_results_[column])
    assert spread.best_estimator_.report_ == alone.best_estimator_.report_
    if sys.platform == "linux":
        # Both workers took part, and neither started more threads than it has slots.
        assert list(cluster.run(native_threads).values()) == [1, 1]


@pytest.mark.usefixtures("cluster")
def test_classes_spread_over_a_cluster(web):
    def scores(n_jobs):
        model = OneVsRestClassifier(smil(), n_jobs=n_jobs)
        model.fit(web.features, web.queries, privileged=web.captions, target=Target(web.target))
        assert {each.report_["method"] for each in model.estimators_} == {"sMIL-PI-DA"}
        return model.decision_function(web.test_features)

    with joblib.parallel_config(backend="dask"):
        spread = scores(n_jobs=-1)
    assert_array_equal(spread, scores(n_jobs=1))
