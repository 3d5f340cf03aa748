"""SVM+ and its relatives beside PIQP, a general interior-point solver, on the same dual:

    minimise    ½ α'(K∘yy')α - p'α  +  u'K̃u / (2γ)  +  (μ/2) ‖Σ θ z / m - mean target row‖²
    subject to  0 ≤ α ≤ C1 + u where there is a privileged view, and 0 ≤ α ≤ c elsewhere,
                α ≤ C2 θ,   y'α = 0,   1'u = 0,   1'θ = m

PIQP gets it as bounds and three equalities, in the variables α, u - α and C2 (θ - 1) - α. That
spares it every general inequality, and no large constant has to cancel.
"""

from dataclasses import dataclass

import numpy as np
import piqp
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from harness import Array, clusters, fastest, mislabelled, named, objectives, record, scaled, train

COLUMNS = 200
GAMMA = 1 / (2 * COLUMNS)
C, C_DOMAIN = 1.0, 1.0
BAG_SIZE, POSITIVE_RATIO = 5, 0.6


@dataclass
class Case:
    method: str
    features: Array
    labels: Array
    privileged: Array
    privileged_rows: str
    target: Array | None
    #: Both C1 and γ.
    slack_cost: float

    @property
    def mmd_weight(self) -> float:
        return len(self.labels) ** 2 / 100


def generate(rows: int, method: str, privileged_rows: str, adapts: bool, slack_cost: float) -> Case:
    """Noisy labels, a privileged view that knows the true ones, and a shifted target."""
    features, members = clusters(rows + rows // 4, COLUMNS, count=8, separation=4)
    truth = members[:rows] % 2
    hints, _ = clusters(rows, 500, count=1, separation=0)
    hints[:, :10] += 2 * truth[:, None]
    privileged, target = hints / np.sqrt(500), features[rows:] + 0.2 if adapts else None
    labels = mislabelled(truth, 0.2)
    return Case(method, features[:rows], labels, privileged, privileged_rows, target, slack_cost)


def samples(case: Case) -> tuple[sparse.csr_array, Array, Array]:
    """The matrix that averages rows into the dual's samples, and their labels and margins."""
    positive, negative = np.flatnonzero(case.labels), np.flatnonzero(case.labels == 0)
    size, margin = (BAG_SIZE, 2 * POSITIVE_RATIO - 1) if case.method == "smil" else (1, 1.0)
    bag = np.arange(len(positive)) // size
    sample = np.concatenate([bag, bag[-1] + 1 + np.arange(len(negative))])
    places = sample, np.concatenate([positive, negative])
    mean = sparse.csr_array((1 / np.bincount(sample)[sample], places))
    y = np.where(np.arange(mean.shape[0]) <= bag[-1], 1.0, -1.0)
    return mean, y, np.where(y > 0, margin, 1.0)


def solve(case: Case) -> float:
    """The dual's optimal value, from the features."""
    mean, y, margins = samples(case)
    K = mean @ (mean @ rbf_kernel(case.features, gamma=GAMMA)).T
    # The samples with a privileged view come first.
    m = len(y)
    p = m if case.privileged_rows == "all" else int((y > 0).sum())
    size = m + p + (0 if case.target is None else m)
    H, linear, A = np.zeros((size, size), order="F"), np.zeros(size), np.zeros((3, size), order="F")
    lower, upper, constant = np.zeros(size), np.full(size, np.inf), 0.0

    def add_term(
        parts: list[slice], hessian: Array, gradient: Array | float, equality: int
    ) -> None:
        """Add a quadratic in the sum of two runs of variables, whose entries must add up to 0."""
        for rows in parts:
            linear[rows] += gradient
            A[equality, rows] = 1
            for columns in parts:
                H[rows, columns] += hessian

    H[:m, :m], linear[:m], A[0, :m], upper[p:m] = K * np.outer(y, y), -margins, y, C
    view = (mean @ case.privileged)[:p]
    add_term([slice(p), slice(m, m + p)], view @ view.T / case.slack_cost, 0.0, equality=1)
    lower[m : m + p] = -case.slack_cost
    if case.target is not None:
        across = mean @ rbf_kernel(case.features, case.target, gamma=GAMMA).mean(axis=1)
        within = rbf_kernel(case.target, gamma=GAMMA).mean()
        weight, unit = case.mmd_weight, 1 / (m * C_DOMAIN)
        gradient = weight * unit * (K.mean(axis=1) - across)
        add_term([slice(m), slice(m + p, size)], weight * unit**2 * K, gradient, equality=2)
        lower[m + p :] = -C_DOMAIN
        constant = weight / 2 * (K.mean() - 2 * across.mean() + within)

    A = np.asfortranarray(A[A.any(axis=1)])
    return minimum(H, linear, A, lower, upper) + constant


def minimum(H: Array, linear: Array, A: Array, lower: Array, upper: Array) -> float:
    solver = piqp.DenseSolver()
    settings = solver.settings
    settings.eps_abs = settings.eps_duality_gap_rel = 1e-4
    solver.setup(H, linear, A=A, b=np.zeros(len(A)), x_l=lower, x_u=upper)
    if (status := solver.solve()) != piqp.PIQP_SOLVED:
        raise RuntimeError(f"PIQP ended with {status}")
    return float(solver.result.info.primal_obj)


def race(case: Case) -> None:
    adaptation = {"target": case.target, "c_domain": C_DOMAIN, "mmd_weight": case.mmd_weight}
    bags = {"bag_size": BAG_SIZE, "positive_ratio": POSITIVE_RATIO}
    seconds, report = train(
        preset="paper",
        method=case.method,
        features=case.features,
        labels=case.labels,
        privileged=case.privileged,
        privileged_rows=case.privileged_rows,
        gamma=GAMMA,
        c=C,
        c_privileged=case.slack_cost,
        slack_penalty=case.slack_cost,
        **({} if case.target is None else adaptation),
        **(bags if case.method == "smil" else {}),
    )
    peer_seconds, objective = fastest(lambda: solve(case))
    work = f"{report['method']}, {len(case.labels):,} × {COLUMNS}"
    record(work, named("PIQP", "piqp"), peer_seconds, seconds, objectives(objective, report))


if __name__ == "__main__":
    race(generate(scaled(2500), "svm", "all", adapts=False, slack_cost=1))
    race(generate(scaled(2000), "svm", "positive", adapts=True, slack_cost=1))
    race(generate(scaled(4000), "smil", "positive", adapts=True, slack_cost=100))
