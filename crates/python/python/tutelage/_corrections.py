"""A person's decisions on training rows, as a mapping or as the file that a review saves."""

from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._inputs import is_missing
from ._labels import Encoded

Corrections: TypeAlias = Mapping[int, Any] | str | PathLike[str]


def as_decisions(corrections: Corrections, labels: Encoded) -> list[tuple[int, list[Any]]]:
    """Each corrected row, from 0, with its true labels. With none, the row is dropped."""
    if isinstance(corrections, str | PathLike):
        # A file has labels as text, and counts nameless columns from 1.
        given = dict(
            zip(map(_native.label_key, labels.names), labels.classes.tolist(), strict=True)
        )
        return [
            (row, [given.get(_native.label_key(name), name) for name in names])
            for row, names in _native.read_corrections(corrections, labels)
        ]
    if not hasattr(corrections, "items"):
        raise ValueError("corrections must map rows to their labels, or be the name of a file")
    return [(_position(row), _listed(decision)) for row, decision in corrections.items()]


def _position(row: object) -> int:
    if not isinstance(row, int | np.integer) or row < 0:
        raise ValueError(f"corrections: a row must be a position from 0, not {row!r}")
    return int(row)


def _listed(decision: Any) -> list[Any]:
    is_several = isinstance(decision, Collection) and not isinstance(decision, str | bytes)
    decisions = decision if is_several else [decision]
    return [label for label in decisions if not is_missing(label) and label != ""]
