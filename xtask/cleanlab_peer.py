"""cleanlab on the rows of the `crowd` experiment.

Usage: python xtask/cleanlab_peer.py DATA [SEEDS]

Its classifier is a logistic regression on rows of length 1, with a cross-validated cost.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cleanlab.classification import CleanLearning
from cleanlab.rank import get_label_quality_scores
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import normalize

TRAINING_ROWS, STRIDE = 3000, 2500


class Task(NamedTuple):
    rows: NDArray[Any]
    given: NDArray[Any]
    truth: NDArray[Any]
    test: NDArray[Any]
    test_truth: NDArray[Any]


def labelme(folder: Path, seed: int) -> Task:
    arrays = np.load(folder / "labelme.npz")
    answers = [row[row >= 0] for row in arrays["answers"]]
    given = np.array([own[(row + seed) % len(own)] for row, own in enumerate(answers)], dtype=int)
    return Task(arrays["x"], given, arrays["truth"], arrays["test_x"], arrays["test_truth"])


def cifar10n(folder: Path, seed: int) -> Task:
    arrays = np.load(folder / "cifar10n.npz")
    names, truth = np.unique(arrays["truth"], return_inverse=True)
    rows, given = arrays["x"], np.searchsorted(names, arrays["worst"])
    training, test = np.split(np.roll(np.arange(len(rows)), -seed * STRIDE), [TRAINING_ROWS])
    return Task(rows[training], given[training], truth[training], rows[test], truth[test])


def figures(task: Task) -> tuple[float, float]:
    """The accuracy after cleaning, and the AUC of the scores of the labels' quality."""
    rows, test = (normalize(part.astype(np.float32)) for part in (task.rows, task.test))
    search = GridSearchCV(LogisticRegression(max_iter=300), {"C": [0.3, 1, 3, 10, 30]}, cv=3)
    model = LogisticRegression(max_iter=300, **search.fit(rows, task.given).best_params_)
    held_out = cross_val_predict(model, rows, task.given, method="predict_proba")
    auc = roc_auc_score(task.given == task.truth, get_label_quality_scores(task.given, held_out))
    cleaner = CleanLearning(model, seed=0, find_label_issues_kwargs={"n_jobs": 1})
    cleaner.fit(rows, task.given)
    return cleaner.score(test, task.test_truth), auc


def main(data: str, seeds: str = "3") -> None:
    readers: list[Callable[[Path, int], Task]] = [labelme, cifar10n]
    for read in readers:
        each = [figures(read(Path(data) / "crowd", seed)) for seed in range(int(seeds))]
        accuracy, auc = 100 * np.mean(each, axis=0)
        print(f"{read.__name__}: accuracy {accuracy:.1f}%, AUC {auc:.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
