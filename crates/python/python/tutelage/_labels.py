"""Labels of any type in Python, which the native module knows by their text."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._inputs import Floats, Matrix, as_matrix, column_names, is_missing
from ._native import canonical_label


class Encoded(NamedTuple):
    """The distinct labels, their text, and each row's position among them or its indicators."""

    classes: NDArray[Any]
    names: list[str]
    members: NDArray[np.intp] | Matrix

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.members, Matrix)


def encode(y: ArrayLike | None) -> Encoded:
    """Encode a label for each row, or a 0/1 matrix with a column for each label."""
    if y is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    values: Any = y if issparse(y) else np.asarray(y)
    if values.ndim == 2 and values.shape[1] > 1:
        titles = column_names(y)
        classes = np.array(titles) if titles else np.arange(values.shape[1])
        return Encoded(classes, _names(classes), as_matrix(y))

    if type(values) is not np.ndarray or values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if values.dtype == object:
        # The native module refuses an empty label, and names its row.
        values = np.array(["" if is_missing(label) else label for label in values])
    classes, members = np.unique(values, return_inverse=True)
    if classes.dtype.kind == "f" and np.isfinite(classes).all():
        check_classification_targets(values)
    return Encoded(classes, _names(classes), members)


def _names(classes: NDArray[Any]) -> list[str]:
    return [canonical_label(str(label)) for label in classes.tolist()]


def from_names(names: Collection[str]) -> NDArray[Any]:
    """A saved model's labels, in order: integers if all are, and otherwise text."""
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.unique([int(name) for name in names] if are_integers else list(names))


class Classes:
    """An estimator's classes, which puts the native module's answers in their order."""

    def __init__(self, classes: NDArray[Any], *, is_matrix: bool = False) -> None:
        # Spellings of one label, such as "1" and "1.0", are one class.
        spellings = dict(zip(_names(classes), range(len(classes)), strict=True))
        self.values = classes[list(spellings.values())]
        self.positions = {name: position for position, name in enumerate(spellings)}
        self.is_matrix = is_matrix

    def arrange(self, names: list[str], columns: Floats, absent: float = 0.0) -> Floats:
        """A column for each class, filled with `absent` where `names` lacks it."""
        if names == list(self.positions):
            return columns
        arranged = np.full((len(columns), len(self.values)), absent)
        arranged[:, [self.positions[name] for name in names]] = columns
        return arranged

    def decode(self, names: list[str], indicators: Floats) -> NDArray[Any]:
        """The predicted labels, in the form that the training labels had."""
        arranged = self.arrange(names, indicators)
        return arranged.astype(int) if self.is_matrix else self.values[arranged.argmax(axis=1)]
