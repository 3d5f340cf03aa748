"""What the Python package adds to a fit, and its prediction of one row beside scikit-learn's."""

from typing import Any

from sklearn.svm import SVC

import harness
from harness import Array, clusters, fastest, mislabelled, named, record, scaled, train
from tutelage import MilClassifier

CALLS = 1000


def settings(X: Array) -> dict[str, Any]:
    return {"preset": "paper", "method": "svm", "gamma": 1 / (2 * X.shape[1])}


def generate(rows: int, columns: int) -> tuple[Array, Array]:
    X, members = clusters(rows, columns, count=8, separation=4)
    return X, mislabelled(members % 2, 0.1)


def race_fit(X: Array, y: Array) -> None:
    program_seconds, report = train(features=X, labels=y, **settings(X))
    seconds, model = fastest(lambda: MilClassifier(**settings(X)).fit(X, y))
    results = harness.objectives(report["classes"][0]["objective"], model.report_)
    work = f"`MilClassifier.fit`, {len(X):,} × {X.shape[1]}"
    record(work, "`tutelage train`", program_seconds, seconds, results)


def race_one_row(X: Array, y: Array) -> None:
    ours, theirs = MilClassifier(**settings(X)).fit(X, y), SVC(gamma=settings(X)["gamma"]).fit(X, y)
    rows = generate(CALLS, X.shape[1])[0]

    def seconds_a_call(model: Any) -> float:
        return fastest(lambda: [model.predict(row[None]) for row in rows])[0] / CALLS

    results = harness.scores(theirs.decision_function(rows), ours.decision_function(rows))
    work = f"`predict` of one row, {len(theirs.support_):,} support vectors of {X.shape[1]}"
    peer = named("`SVC`", "scikit-learn")
    record(work, peer, seconds_a_call(theirs), seconds_a_call(ours), results)


if __name__ == "__main__":
    race_fit(*generate(scaled(15_000), 100))
    race_one_row(*generate(100, 100))
    race_one_row(*generate(scaled(5000), 100))
    race_one_row(*generate(scaled(5000), 300))
