"""Users' arrays in the forms that the native module reads. It is there that values are checked."""

import os
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

#: A NumPy array, a SciPy sparse matrix, a data frame, or a list of rows.
MatrixLike: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]

_FLOATS = (np.float64, np.float32)
#: More threads than this gain nothing, and thousands bring the machine to a halt.
_THREADS_A_CORE = 4
_count_cores = cache(cpu_count)


class CompressedRows(NamedTuple):
    columns: int
    offsets: NDArray[np.uintp]
    indices: NDArray[np.uint32]
    values: Floats


class Matrix(NamedTuple):
    values: NDArray[np.floating] | CompressedRows
    names: list[str] | None


def as_matrix(rows: MatrixLike, columns: Collection[str] | None = None) -> Matrix:
    """Wrap `rows`, with no copy if they are an array of single or double precision.

    Of a data frame, only a model's `columns` are needed, if it has any.
    """
    rows = known_columns(rows, columns)
    names = column_names(rows)
    values = as_numbers(rows)
    if not issparse(values):
        return Matrix(values if values.flags.aligned else values.copy(), names)
    offsets, indices = values.indptr.astype(np.uintp), values.indices.astype(np.uint32)
    data = values.data.astype(np.float64, copy=False)
    return Matrix(CompressedRows(values.shape[1], offsets, indices, data), names)


def as_numbers(rows: MatrixLike) -> Any:
    """`rows` as a floating-point array or CSR matrix."""
    # `check_array` takes longer than predicting a row does.
    if type(rows) is np.ndarray and rows.ndim == 2 and rows.dtype in _FLOATS:
        return rows
    try:
        return check_array(
            rows,
            accept_sparse="csr",
            dtype=_FLOATS,
            ensure_all_finite=False,
            ensure_min_samples=0,
            ensure_min_features=0,
        )
    except ValueError as error:
        for name, kind in rows.dtypes.items() if hasattr(rows, "select_dtypes") else ():
            if kind.kind not in "biuf":
                raise ValueError(f"the column {name!r} must hold numbers: {error}") from error
        raise


def known_columns(rows: MatrixLike, columns: Collection[str] | None) -> MatrixLike:
    """A data frame without its further columns, which need not hold numbers."""
    if not columns or not hasattr(rows, "columns"):
        return rows
    wanted = set(columns)
    known = [name for name in rows.columns if name in wanted]
    return rows[known] if 0 < len(known) < len(rows.columns) else rows


def column_names(rows: MatrixLike) -> list[str] | None:
    """A data frame's column names, if all are text."""
    names = list(getattr(rows, "columns", ()))
    return (
        list(map(as_text, names))
        if names and all(isinstance(name, str) for name in names)
        else None
    )


def as_vector(what: str, values: ArrayLike, dtype: type | None = np.float64) -> NDArray[Any]:
    """`values` in one dimension. A single column will do."""
    array: NDArray[Any] = np.asarray(values, dtype)
    if array.ndim == 0 or array.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{what} must have one dimension, not the shape {array.shape}")
    return array.ravel()


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN or pandas' NA."""
    return value is None or (
        not isinstance(value, str | bytes) and str(value) in ("nan", "<NA>", "NaT")
    )


def as_text(value: object) -> str:
    """The text of a label or a caption. `str` would give b'cat' for bytes, and an enum's name."""
    if isinstance(value, bytes):
        return value.decode()
    return str.__str__(value) if isinstance(value, str) else str(value)


def as_captions(view: MatrixLike | None) -> list[str] | None:
    """A view as text, if that is what it is."""
    if view is None or issparse(view) or getattr(view, "shape", ())[1:] > (1,):
        return None
    entries = np.asarray(view, object).ravel() if hasattr(view, "shape") else view
    if not all(isinstance(entry, str | bytes) or is_missing(entry) for entry in entries):
        return None
    return ["" if is_missing(entry) else as_text(entry) for entry in entries]


def count_rows(values: Any) -> int:
    return int(values.shape[0] if getattr(values, "shape", ()) else len(values))


def count_threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` asks for.

    By default that is one a core, or `OMP_NUM_THREADS`: joblib and Dask set it in their worker
    processes, so that these do not fight over the cores.
    """
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        n_jobs = int(limit) if limit.isdecimal() and int(limit) > 0 else -1
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    cores = _count_cores()
    return int(min(n_jobs, _THREADS_A_CORE * cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs))
