import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.metrics.pairwise import pairwise_kernels

from tutelage import kernel_mean_matching, mmd, solve_qp


def weighted_mmd(source, target, weights, **kernel):
    signed = np.concatenate([weights / len(source), np.full(len(target), -1 / len(target))])
    return np.sqrt(signed @ pairwise_kernels(np.vstack([source, target]), **kernel) @ signed)


@pytest.mark.parametrize(
    ("kernel", "gamma"), [("linear", {}), ("rbf", {"gamma": 0.2}), ("chi2", {"gamma": 0.2})]
)
def test_the_mmd_follows_its_definition(web, kernel, gamma):
    source, target = np.abs(web.features), np.abs(web.target[:50])
    expected = weighted_mmd(source, target, np.ones(len(source)), metric=kernel, **gamma)
    assert mmd(source, target, kernel=kernel, **gamma) == pytest.approx(expected, rel=1e-4)


def test_matching_reaches_the_least_mmd(web):
    source, target = web.features[::6], web.target[::6]

    def distance(weights):
        return weighted_mmd(source, target, weights, metric="rbf", gamma=0.1)

    mean_is_one = {"type": "eq", "fun": lambda weights: weights.mean() - 1}
    best = minimize(distance, np.ones(20), bounds=[(0, 2)] * 20, constraints=mean_is_one, tol=1e-10)
    weights = kernel_mean_matching(source, target, gamma=0.1, max_weight=2)
    assert_allclose(weights, best.x, atol=0.01)


def test_a_qp_has_scipys_solution():
    rng = np.random.default_rng(0)
    F, c, A = rng.normal(size=(8, 8)), rng.normal(size=8), rng.normal(size=(2, 8))
    H, b = F @ F.T, A @ np.full(8, 0.25)
    solution = solve_qp(H, c, A=np.asfortranarray(A), b=b, lower=0, upper=[0.5] * 8, tol=1e-9)
    expected = minimize(
        lambda x: x @ H @ x / 2 + c @ x,
        np.zeros(8),
        bounds=[(0, 0.5)] * 8,
        constraints={"type": "eq", "fun": lambda x: A @ x - b},
        tol=1e-12,
    )
    assert solution.status == "converged"
    assert_allclose(solution.x, expected.x, atol=1e-5)
    assert_allclose(
        H @ solution.x + c + solution.multipliers @ A, solution.bound_multipliers, atol=1e-8
    )


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 1, 1e12])
def test_the_scale_of_the_objective_changes_nothing(scale):
    c = scale * np.array([-0.9, -0.5, 0.2])
    solution = solve_qp(scale * np.eye(3), c, A=[[1, 1, 1]], b=[1], lower=0)
    assert solution.status == "converged"
    assert_allclose(solution.x, [0.7, 0.3, 0], atol=1e-5)


def test_a_warm_start_decides_among_equal_optima():
    def solve(start):
        return solve_qp(np.ones((2, 2)), [-1, -1], start=start)

    first = solve([5, -4])
    assert_array_equal(first.x, [5, -4])
    assert_array_equal(solve(first).x, first.x)
    with pytest.raises(ValueError, match="variables of the warm start: found 1, expected 2"):
        solve([1])


def test_how_a_solve_ended_is_a_status():
    assert solve_qp([[0]], [1]).status == "unbounded"
    assert solve_qp([[1]], [0], A=[[1]], b=[2], upper=1).status == "infeasible"


def test_bad_input_is_a_value_error(web):
    with pytest.raises(ValueError, match="not symmetric"):
        solve_qp([[1, 1], [0, 1]], [0, 0])
    with pytest.raises(ValueError, match="right sides of the equalities"):
        solve_qp([[1]], [0], A=[[1]])
    with pytest.raises(ValueError, match="columns of the target"):
        mmd(web.features, web.target[:, 1:])
