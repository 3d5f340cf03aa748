"""The arguments of `fit` and `compare`, gathered for the native module."""

import traceback
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.class_weight import compute_sample_weight

from ._inputs import Floats, Matrix, MatrixLike, as_bag_ids, as_matrix, as_vector, is_missing
from ._labels import Encoded, encode

Validation: TypeAlias = tuple[MatrixLike, ArrayLike] | tuple[MatrixLike, ArrayLike, ArrayLike]
ClassWeight: TypeAlias = Mapping[Any, float] | str | None


class Target(NamedTuple):
    """Target rows that every fold of a cross-validation gets whole.

    scikit-learn cuts any array that has as many rows as `X` along with it, but never a tuple.
    """

    rows: MatrixLike


class TrainingSet(NamedTuple):
    features: Matrix
    labels: Encoded
    privileged: Matrix | None
    captions: list[str] | None
    target: Matrix | None
    bags: list[str] | None
    weights: Floats | None
    is_balanced: bool
    validation: tuple[Matrix, Encoded, list[str] | None] | None


def gather(
    X: MatrixLike,
    y: ArrayLike,
    *,
    privileged: MatrixLike | None,
    target: MatrixLike | Target | None,
    bags: ArrayLike | None,
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    validation: Validation | None,
) -> TrainingSet:
    features, labels, captions = as_matrix(X), encode(y), _captions(privileged)
    weights = None if sample_weight is None else as_vector("sample_weight", sample_weight)
    is_balanced = class_weight == "balanced" and weights is None
    if class_weight is not None and not is_balanced:
        weights = compute_sample_weight(class_weight, y) * (1.0 if weights is None else weights)
    return TrainingSet(
        features=features,
        labels=labels,
        privileged=None if privileged is None or captions else as_matrix(privileged),
        captions=captions,
        target=None if target is None else as_matrix(_whole(target, X)),
        bags=as_bag_ids(bags),
        weights=weights,
        is_balanced=is_balanced,
        validation=None if validation is None else _validation(*validation),
    )


def _captions(privileged: MatrixLike | None) -> list[str] | None:
    """The privileged view as text, if that is what it is."""
    if privileged is None or issparse(privileged) or getattr(privileged, "shape", ())[1:] > (1,):
        return None
    entries = np.asarray(privileged, object).ravel() if hasattr(privileged, "shape") else privileged
    if not all(isinstance(entry, str) or is_missing(entry) for entry in entries):
        return None
    return [entry if isinstance(entry, str) else "" for entry in entries]


def _whole(target: MatrixLike | Target, X: MatrixLike) -> MatrixLike:
    """The target rows. Refuses those that a cross-validation has cut, or could have."""
    # A pipeline's `transform_input` turns a `Target` into a plain tuple.
    if isinstance(target, tuple) and len(target) == 1:
        return target[0]
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    if np.shape(target)[:1] == np.shape(X)[:1] and any(
        caller.startswith("sklearn.model_selection.") for caller in callers
    ):
        raise ValueError(
            "the target has as many rows as X, so scikit-learn cuts it into folds too; "
            "pass target=tutelage.Target(rows) to keep it whole"
        )
    return target


def _validation(
    X: MatrixLike, y: ArrayLike, bags: ArrayLike | None = None
) -> tuple[Matrix, Encoded, list[str] | None]:
    return as_matrix(X), encode(y), as_bag_ids(bags)
