"""The distance between two samples, weights that shrink it, and the QP solver."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from . import _native
from ._inputs import Floats, Matrix, MatrixLike, as_matrix, as_numbers, as_vector, count_threads

Kernel: TypeAlias = Literal["linear", "rbf", "chi2"]


def mmd(
    source: MatrixLike,
    target: MatrixLike,
    *,
    kernel: Kernel = "rbf",
    gamma: float | None = None,
    n_jobs: int | None = None,
) -> float:
    """The maximum mean discrepancy between two samples: the biased estimate, not squared.

    By default `gamma` is one over the mean squared (or χ²) distance between the source's rows.
    """
    samples = *_matrices(source, target), kernel, gamma
    return _native.mmd(samples, count_threads(n_jobs))


def kernel_mean_matching(
    source: MatrixLike,
    target: MatrixLike,
    *,
    max_weight: float = 10.0,
    kernel: Kernel = "rbf",
    gamma: float | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Weights for the source's rows that minimise their `mmd` to the target.

    They lie between 0 and `max_weight`, and average 1.
    """
    samples = *_matrices(source, target), kernel, gamma
    return _native.kernel_mean_matching(samples, max_weight, count_threads(n_jobs))


def _matrices(source: MatrixLike, target: MatrixLike) -> tuple[Matrix, Matrix]:
    first = as_matrix(source)
    return first, as_matrix(target, first.names)


@dataclass(frozen=True)
class QpSolution:
    """The point at which `solve_qp` ended, and the evidence for it.

    Attributes
    ----------
    status : unless it is "converged", the rest describes the last point reached.
    x : the variables, always within their bounds.
    objective : ½ x'Hx + c'x.
    multipliers : λ, one for each equality.
    bound_multipliers : Hx + c + A'λ, positive at a lower bound and negative at an upper one.
    stationarity : the largest of those that no bound accounts for.
    feasibility : the largest entry of Ax - b, relative to the size of that equality's terms.
    """

    status: Literal["converged", "infeasible", "unbounded", "stalled"]
    x: Floats
    objective: float
    multipliers: Floats
    bound_multipliers: Floats
    stationarity: float
    feasibility: float


def solve_qp(
    H: MatrixLike,
    c: ArrayLike,
    *,
    A: MatrixLike | None = None,
    b: ArrayLike = (),
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    start: QpSolution | ArrayLike | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
) -> QpSolution:
    """Minimise ½ x'Hx + c'x subject to Ax = b and lower ≤ x ≤ upper.

    `H` is positive semidefinite. It and `A` are stored densely. A bound may be one number for all
    variables.

    `start` is a warm start, which need not be feasible: the solution of a similar problem, or a
    point. `tol`, by default 1e-6, bounds the stationarity. For a small objective the bound is that
    share of the largest entry of Hx, so that the objective's scale does not change the answer.
    """
    linear = as_vector("c", c)

    def bound(name: str, values: ArrayLike) -> Floats:
        return as_vector(name, np.full(len(linear), values) if np.ndim(values) == 0 else values)

    bounds = bound("lower", lower), bound("upper", upper)
    equalities = np.empty((0, len(linear))) if A is None else _dense(A), as_vector("b", b)
    x, multipliers = np.zeros(len(linear)), np.zeros(len(equalities[1]))
    if isinstance(start, QpSolution):
        x, multipliers = start.x, start.multipliers
    elif start is not None:
        x = as_vector("start", start)
    problem = _dense(H), linear, bounds, equalities
    return QpSolution(**_native.solve_qp(problem, (x, multipliers), tol, count_threads(n_jobs)))


def _dense(matrix: MatrixLike) -> Floats:
    values = as_numbers(matrix)
    return np.require(values.toarray() if issparse(values) else values, np.float64, ["ALIGNED"])
