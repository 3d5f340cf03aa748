"""Labels of any type in Python, which the native module knows by their text."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._inputs import Floats, Matrix, as_matrix, as_text, column_names, is_missing
from ._native import label_key


class Encoded(NamedTuple):
    """The distinct labels, their text, and each row's position among them or its indicators."""

    classes: NDArray[Any]
    names: list[str]
    members: NDArray[np.intp] | Matrix
    #: Whether they are a matrix's nameless columns. Their `names` count from 1, as the program's do.
    are_positions: bool = False

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.members, Matrix)

    def standing_for(self, originals: NDArray[Any] | None) -> Self:
        """The same labels, named after the `originals` that a meta-estimator has numbered."""
        if originals is None or self.is_matrix:
            return self
        return self._replace(names=_names(originals[self.classes]))

    def including(self, labels: Sequence[Any]) -> Self:
        """The same rows' labels, with a class for each of `labels` too."""
        known = set(map(label_key, self.names))
        new = [label for label in labels if label_key(self.name_of(label)) not in known]
        if not new:
            return self
        if isinstance(self.members, Matrix):
            raise ValueError(f"the label matrix has no column for {new[0]!r}")
        merged = encode([*self.classes.tolist(), *new])
        return self._replace(
            classes=merged.classes,
            names=merged.names,
            members=np.asarray(merged.members)[self.members],
        )

    def name_of(self, label: object) -> str:
        """The text under which the native module knows a label that a parameter names."""
        is_column = self.are_positions and label in self.classes.tolist()
        return self.names[self.classes.tolist().index(label)] if is_column else as_text(label)


def encode(y: ArrayLike | None) -> Encoded:
    """Encode a label for each row, or a 0/1 matrix with a column for each label."""
    if y is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    # NumPy would make the strings of an enumeration by cutting their names short.
    has_text = isinstance(y, list | tuple) and any(isinstance(label, str) for label in y)
    values: Any = y if issparse(y) else np.asarray(y, object if has_text else None)
    if values.ndim == 2 and values.shape[1] > 1:
        if titles := column_names(y):
            return Encoded(np.array(titles), titles, as_matrix(y))
        positions = np.arange(values.shape[1])
        return Encoded(positions, _names(positions + 1), as_matrix(y), are_positions=True)

    if values.dtype.kind == "T":
        # scikit-learn does not take NumPy's strings of variable width.
        values = values.astype(object)
    if type(values) is not np.ndarray or values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if values.dtype == object:
        values = _of_one_type(values.tolist())
    classes, members = np.unique(values, return_inverse=True)
    if classes.dtype.kind == "f" and np.isfinite(classes).all():
        check_classification_targets(values)
    return Encoded(classes, _names(classes), members)


def _of_one_type(labels: list[Any]) -> NDArray[Any]:
    # The native module refuses an empty label, and names its row.
    labels = ["" if is_missing(label) else label for label in labels]
    has_text = any(isinstance(label, str) for label in labels)
    return np.array([as_text(label) for label in labels] if has_text else labels)


def _names(classes: NDArray[Any]) -> list[str]:
    return [as_text(label) for label in classes.tolist()]


def label_keys(labels: NDArray[Any]) -> NDArray[np.str_]:
    """For each label, what all of its spellings have in common."""
    return np.array([label_key(name) for name in _names(labels)])


def united(*classes: NDArray[Any]) -> NDArray[Any]:
    """Several sets of classes as one, sorted. A label keeps the spelling that it had first."""
    spellings: dict[str, Any] = {}
    for own in reversed(classes):
        spellings.update(zip(label_keys(own), own.tolist(), strict=True))
    return encode(list(spellings.values())).classes


def from_names(names: Collection[str]) -> NDArray[Any]:
    """A saved model's labels, in order: integers if all are, and otherwise text."""
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.unique([int(name) for name in names] if are_integers else list(names))


class Classes:
    """An estimator's classes, which puts the native module's answers in their order.

    Released pickles hold one, so its attributes cannot be renamed.
    """

    def __init__(
        self, classes: NDArray[Any], names: Sequence[str] | None = None, *, is_matrix: bool = False
    ) -> None:
        names = _names(classes) if names is None else names
        # Spellings of one label, such as "1" and "1.0", are one class, which goes by the shortest.
        by_length = sorted(range(len(names)), key=lambda at: len(names[at]))
        kept = sorted({label_key(names[at]): at for at in reversed(by_length)}.values())
        self.values = classes[kept]
        self.positions = {names[at]: position for position, at in enumerate(kept)}
        self.is_matrix = is_matrix

    def arrange(self, names: list[str], columns: Floats, absent: float = 0.0) -> Floats:
        """A column for each class, filled with `absent` where `names` lacks it."""
        if names == list(self.positions):
            return columns
        positions = {label_key(name): at for name, at in self.positions.items()} | self.positions
        places = [positions[name if name in positions else label_key(name)] for name in names]
        arranged = np.full((len(columns), len(self.values)), absent)
        arranged[:, places] = columns
        return arranged

    def scores(self, names: list[str], scores: Floats) -> Floats:
        """A score for each class or, of two, one score that is above 0 for the second."""
        if self.is_matrix:
            return self.arrange(names, scores, absent=-np.inf)
        # The one label without a score wins where no score is above 0.
        arranged = self.arrange(names, scores)
        return arranged[:, 1] - arranged[:, 0] if len(self.values) == 2 else arranged

    def decode(self, names: list[str], indicators: Floats) -> NDArray[Any]:
        """The predicted labels, in the form that the training labels had."""
        arranged = self.arrange(names, indicators)
        return arranged.astype(int) if self.is_matrix else self.values[arranged.argmax(axis=1)]

    def as_truth(self, labels: Encoded) -> Encoded:
        """True labels. Nameless columns in the shape that `decode` gives are these classes."""
        if self.is_matrix and labels.are_positions and len(labels.names) == len(self.values):
            return labels._replace(names=list(self.positions), are_positions=False)
        return labels
