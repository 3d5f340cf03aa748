"""The ways to give a dictionary its views."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self, TypeAlias, cast

from . import _native
from ._inputs import (
    Matrix,
    MatrixLike,
    as_captions,
    as_matrix,
    as_numbers,
    column_names,
    is_missing,
    known_columns,
)

#: One matrix, a list of views, or views by name. A view is a matrix, captions, or None if missing.
Views: TypeAlias = MatrixLike | Sequence[MatrixLike | None] | Mapping[str, MatrixLike | None]
#: Views as the native module takes them.
Listed: TypeAlias = list[tuple[str, Matrix | list[str]]]
Range: TypeAlias = slice | range | tuple[int, int]
Ranges: TypeAlias = Sequence[Range] | Mapping[str, Range]


class Layout(NamedTuple):
    """Where each view lies in one matrix that holds them all."""

    columns: int
    ranges: dict[str, slice]
    names: list[str] | None = None

    @classmethod
    def of_matrix(cls, X: MatrixLike, views: Ranges | None) -> Self:
        columns = as_numbers(X).shape[1]
        ranges = {}
        for name, given in _by_name([slice(None)] if views is None else views).items():
            ranges[name] = part = _as_slice(name, given)
            if part.stop is not None and part.stop > columns:
                raise ValueError(f"view {name!r} ends at column {part.stop}, but X has {columns}")
        return cls(columns, ranges, column_names(X))

    @classmethod
    def of_model(cls, model: _native.Model) -> Self:
        """The model's views side by side."""
        views, counts, titles = zip(*model.views(), strict=True)
        parts = [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]
        names = [name for names in titles for name in names] if all(titles) else None
        return cls(sum(counts), dict(zip(views, parts, strict=True)), names)

    def cut(self, X: MatrixLike) -> Listed:
        """The views in `X`. Those of an array share its memory."""
        X = known_columns(X, self.names)
        if list(self.ranges.values()) in ([slice(None)], [slice(0, self.columns)]):
            return [(name, as_matrix(X)) for name in self.ranges]
        values, names = as_numbers(X), column_names(X)
        if names and self.names and names != self.names:
            # The native module picks each view's columns by name.
            return [(name, as_matrix(X)) for name in self.ranges]
        if values.shape[1] != self.columns:
            raise ValueError(f"columns of X: found {values.shape[1]}, expected {self.columns}")
        return [
            (name, Matrix(as_matrix(values[:, part]).values, names and names[part]))
            for name, part in self.ranges.items()
        ]


def are_several(X: Views) -> bool:
    """Whether `X` lists views or is captions, and is not one matrix to be cut into views."""
    if _is_text(X):
        return True
    if isinstance(X, list | tuple):
        return any(getattr(view, "ndim", 0) == 2 or _is_text(view) for view in X)
    return isinstance(X, Mapping) and not hasattr(X, "shape")


def listed(X: Views, model: _native.Model | None = None) -> Listed:
    """The views that are present. Those of a list get the `model`'s names, or else numbers."""
    names = {name: columns for name, _, columns in model.views()} if model else {}
    if _is_text(X):
        X = dict.fromkeys(names if len(names) == 1 else ["text"], X)
    if names and not isinstance(X, Mapping):
        if len(X) != len(names):
            raise ValueError(
                f"views: found {len(X)}, expected {len(names)}; give None for a missing one"
            )
        X = dict(zip(names, X, strict=True))
    present = ((name, view) for name, view in _by_name(X).items() if view is not None)
    return [(name, as_captions(view) or as_matrix(view, names.get(name))) for name, view in present]


def _is_text(view: object) -> bool:
    """Whether `view` is a sequence of captions, judged by the first entry that it has."""
    if not isinstance(view, list | tuple) and getattr(view, "ndim", 0) != 1:
        return False
    for entry in cast(Iterable[object], view):
        if isinstance(entry, Sized) or not is_missing(entry):
            return isinstance(entry, str | bytes)
    return False


def _as_slice(name: str, given: Range) -> slice:
    """The columns of one view. A list is refused, since [2, 5] may mean two columns or three."""
    if isinstance(given, slice | range):
        return slice(given.start, given.stop, given.step)
    if isinstance(given, tuple) and len(given) == 2:
        return slice(*given)
    raise ValueError(f"view {name!r} must be (start, stop), a slice or a range, not {given!r}")


def _by_name(items: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    pairs = items.items() if isinstance(items, Mapping) else enumerate(items, 1)
    return {str(name): item for name, item in pairs}
