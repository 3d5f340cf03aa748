"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tutelage import MilClassifier, TreeDictionaryClassifier

EXPECTED_FAILURES = {
    MilClassifier: {},
    TreeDictionaryClassifier: {},
}


@parametrize_with_checks(
    [MilClassifier(), MilClassifier(method="svm"), TreeDictionaryClassifier(atoms=8)],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES[type(estimator)],
)
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
def test_check(estimator, check):
    check(estimator)
