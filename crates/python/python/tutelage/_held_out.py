"""Held-out figures for all of training, as `tutelage cross-validate` gives them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._base import NativeClassifier, Path, reported
from ._inputs import MatrixLike


def cross_validate(
    estimator: NativeClassifier,
    X: MatrixLike,
    y: ArrayLike,
    *,
    folds: int = 5,
    repeats: int = 1,
    report: Path | None = None,
    **inputs: Any,
) -> dict[str, Any]:
    """Train without each fold, search included, and judge the predictions for that fold.

    `inputs` are the further arguments of the estimator's `fit`, such as `groups`. Folds never part
    a bag, a group or a row from its near-duplicates. `report` names an HTML page to write.

    It returns what `tutelage cross-validate --json` prints, and under "out_of_fold" the first
    repeat's "fold", "labels", "scores" and "probabilities" of each row or bag, with their columns'
    "classes". A row that took no part has the fold 0, and a masked label.
    """
    if not isinstance(estimator, NativeClassifier):
        raise TypeError("this takes tutelage's own estimators; for others, use scikit-learn's")
    for name, count in ("folds", folds), ("repeats", repeats):
        if not isinstance(count, int | np.integer) or count < 0:
            raise ValueError(f"{name} must be a whole number, not {count!r}")
    findings, held_out, classes = estimator._cross_validate(
        X, y, (folds, repeats), report is not None, **inputs
    )
    numbers, indicators, scores, probabilities = held_out
    fold, labels = np.array(numbers), classes.decode(*indicators)
    if not fold.all():
        labels = np.ma.array(labels)
        labels[fold == 0] = np.ma.masked
    out_of_fold = {
        "fold": fold,
        "classes": classes.values,
        "labels": labels,
        "scores": classes.scores(*scores),
        "probabilities": None if probabilities is None else classes.arrange(*probabilities),
    }
    return reported(findings, report) | {"out_of_fold": out_of_fold}
