"""Bags of rows: a list of matrices, an array of three dimensions, or rows with an id for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing, indexable

from ._inputs import (
    Floats,
    Matrix,
    MatrixLike,
    as_matrix,
    as_numbers,
    as_vector,
    column_names,
    count_rows,
    is_missing,
    known_columns,
)


class Samples(NamedTuple):
    """The rows of `X` in one matrix and, if they come in bags, each row's bag."""

    rows: Matrix
    #: Bags are numbered from 0 in order of first appearance.
    bag_of_row: NDArray[np.intp] | None = None
    ids: Sequence[Any] = ()
    #: Whether `X` had an entry for each bag, as every other argument then must.
    is_listed: bool = False

    @classmethod
    def of(
        cls, X: MatrixLike, bags: ArrayLike | None = None, columns: list[str] | None = None
    ) -> Self:
        """Read `X`. Of a data frame, only a model's `columns` are needed, if it has any."""
        if are_bags(X):
            if bags is not None:
                raise ValueError("X is a list of bags already, so it takes no bag ids")
            rows, sizes = _stacked(X, columns)
            return cls(rows, np.repeat(np.arange(len(sizes)), sizes), range(len(sizes)), True)
        if bags is None:
            return cls(as_matrix(X, columns))
        ids = as_ids("bags", bags)
        numbers = {bag: number for number, bag in enumerate(dict.fromkeys(ids))}
        bag_of_row = np.array([numbers[bag] for bag in ids], np.intp)
        return cls(as_matrix(X, columns), bag_of_row, list(numbers))

    def bags(self) -> list[str] | None:
        """Each row's bag id."""
        if self.bag_of_row is None:
            return None
        return [str(self.ids[bag]) for bag in self.bag_of_row.tolist()]

    def for_rows(self, what: str, values: Any) -> Any:
        """`values` with an entry for each row, if they had one for each bag."""
        if self.bag_of_row is None or values is None:
            return values
        count, bags = count_rows(values), len(self.ids)
        if self.is_listed and count != bags:
            raise ValueError(f"{what}, one for each bag: found {count}, expected {bags}")
        if count != bags or bags == len(self.bag_of_row):
            return values
        numbers = [int(bag) for bag in map(str, self.ids) if bag.isdecimal()]
        if len(numbers) == bags and numbers != sorted(numbers):
            raise ValueError(
                f"{what}: the bags' numbers do not ascend, so one entry for each bag has two "
                "readings; give one for each row, or pass X as a list of bags"
            )
        return _safe_indexing(indexable(values)[0], self.bag_of_row)

    def joined(self, what: str, parts: Any) -> Any:
        """`for_rows`, where a listed bag may also have a matrix or a list of captions of its own."""
        if not self.is_listed or self.bag_of_row is None or parts is None:
            return self.for_rows(what, parts)
        if are_bags(parts):
            joined, sizes = stack(parts)
        elif _are_caption_lists(parts):
            joined, sizes = [text for part in parts for text in part], list(map(len, parts))
        else:
            return self.for_rows(what, parts)
        if sizes != np.bincount(self.bag_of_row).tolist():
            raise ValueError(f"{what}: each bag must have as many rows as it has in X")
        return joined

    def bag_means(self, values: Floats) -> Floats:
        """Each bag's mean of its rows' `values`, or those themselves if there are no bags."""
        if self.bag_of_row is None:
            return values
        means: Floats = np.bincount(self.bag_of_row, values) / np.bincount(self.bag_of_row)
        return means


def as_ids(what: str, ids: ArrayLike) -> list[str]:
    """Each row's bag or group, as text."""
    entries = as_vector(what, ids, object).tolist()
    for row, entry in enumerate(entries, 1):
        if is_missing(entry):
            raise ValueError(f"{what}: row {row} has no id")
    return [str(entry) for entry in entries]


def are_bags(X: MatrixLike) -> bool:
    """Whether `X` has a matrix for each entry, and is not itself one."""
    if isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1:
        return not sparse.issparse(X) and len(X) > 0 and _is_matrix(next(iter(X)))
    return getattr(X, "ndim", None) == 3


def _is_matrix(entry: Any) -> bool:
    if hasattr(entry, "shape"):
        return len(entry.shape) == 2
    return isinstance(entry, list | tuple) and len(entry) > 0 and np.ndim(entry[0]) == 1


def _are_caption_lists(parts: Any) -> bool:
    if sparse.issparse(parts) or hasattr(parts, "columns"):
        return False
    return all(np.ndim(part) == 1 for part in parts) and any(
        isinstance(entry, str) for part in parts for entry in part
    )


def stack(bags: Any) -> tuple[MatrixLike, list[int]]:
    """The bags' rows, one bag after another, and how many each has."""
    if getattr(bags, "ndim", None) == 3:
        count, size, width = bags.shape
        return np.asarray(bags).reshape(count * size, width), [size] * count
    parts = []
    for number, bag in enumerate(bags, 1):
        if not _is_matrix(bag):
            raise ValueError(f"bag {number} must be a matrix, with a row for each instance")
        parts.append(as_numbers(bag))
        found, expected = parts[-1].shape[1], parts[0].shape[1]
        if found != expected:
            raise ValueError(f"columns of bag {number}: found {found}, expected {expected}")
    sizes = [part.shape[0] for part in parts]
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(list(map(sparse.csr_array, parts)), format="csr"), sizes
    return np.concatenate(parts), sizes


def _stacked(bags: Any, columns: list[str] | None) -> tuple[Matrix, list[int]]:
    """`stack` for features, whose columns go by name and whose bags cannot be empty."""
    names = None
    if getattr(bags, "ndim", None) != 3:
        bags = [known_columns(bag, columns) for bag in bags]
        names = column_names(bags[0])
        for number, own in enumerate(map(column_names, bags)):
            if names and own and own != names:
                if sorted(own) != sorted(names):
                    raise ValueError(f"bag {number + 1} has other columns than the first")
                bags[number] = bags[number][names]
    rows, sizes = stack(bags)
    if 0 in sizes:
        raise ValueError(f"bag {sizes.index(0) + 1} has no rows")
    return Matrix(as_matrix(rows).values, names), sizes
