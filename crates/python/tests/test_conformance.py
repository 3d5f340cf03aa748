"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tutelage import MilClassifier, TreeDictionaryClassifier

FOLDS = "copies of a row fall into different folds, which changes the calibration and the search"
EXPECTED_FAILURES = {
    MilClassifier: {
        "check_sample_weight_equivalence_on_dense_data": FOLDS,
        "check_sample_weight_equivalence_on_sparse_data": FOLDS,
    },
    TreeDictionaryClassifier: {
        "check_methods_subset_invariance": "a lone row's codes round otherwise, by about 1e-6",
    },
}


@parametrize_with_checks(
    [MilClassifier(), MilClassifier(method="svm"), TreeDictionaryClassifier(atoms=8)],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES[type(estimator)],
)
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
def test_check(estimator, check):
    check(estimator)
