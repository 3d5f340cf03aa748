"""The GIL, Ctrl-C, threads and forks."""

import multiprocessing
import pickle
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tutelage import MilClassifier, TreeDictionaryClassifier, _native, kernel_mean_matching, mmd
from tutelage._inputs import count_threads


@pytest.mark.parametrize(
    ("estimator", "job"),
    [
        (MilClassifier(method="svm", c=1e6, memory="64M", n_jobs=1), "train"),
        (TreeDictionaryClassifier(iterations=10**6, tol=0, n_jobs=1), "train_dictionary"),
    ],
)
def test_ctrl_c_stops_a_fit(estimator, job, monkeypatch):
    # These fits would take hours, and the timer's thread can only run if they release the GIL.
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100_000, 4)), rng.integers(2, size=100_000)
    train = getattr(_native, job)

    def interrupted(*arguments):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        return train(*arguments)

    monkeypatch.setattr(_native, job, interrupted)
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, y)
    assert not hasattr(estimator, "classes_")


def scores(web, n_jobs):
    model = MilClassifier(method="smil", n_jobs=n_jobs)
    return model.fit(web.features, web.queries).decision_function(web.target)


def test_the_number_of_threads_changes_no_bit(web):
    assert_array_equal(scores(web, 1), scores(web, 3))


def test_threads_are_bounded_by_the_cores():
    assert count_threads(10**6) == 4 * count_threads(-1)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_process_can_fit(web):
    expected = scores(web, 2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(scores, (web, 2)).get(timeout=60), expected)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_no_call_hangs_in_a_forked_process(tmp_path):
    # Smaller matrices would not be split among threads.
    rng = np.random.default_rng(0)
    X, y, path = rng.normal(size=(600, 2000)), rng.integers(2, size=600), tmp_path / "model"
    model = MilClassifier(method="svm", preset="paper").fit(X, y)

    def work():
        model.save(path)
        pickle.loads(pickle.dumps(MilClassifier.load(path)))
        mmd(X, X[:9])
        kernel_mean_matching(X, X[:9])

    work()
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(120)
    status = child.exitcode
    child.kill()
    assert status == 0
