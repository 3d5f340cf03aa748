"""A plain RBF SVM beside Intel's oneDAL."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearnex.svm import SVC

import harness
from harness import Array, clusters, command, fastest, mislabelled, named, record, scaled, train

PEER = named("oneDAL", "scikit-learn-intelex")


def objective(svm: SVC) -> float:
    weights, points = svm.dual_coef_[0], svm.support_vectors_
    blocks = np.array_split(points, 1 + len(points) // 1000)
    image = np.concatenate([rbf_kernel(block, points, svm.gamma) @ weights for block in blocks])
    return float(weights @ image / 2 - np.abs(weights).sum())


def race_training(X: Array, y: Array) -> OneVsRestClassifier:
    gamma = 1 / (2 * X.shape[1])
    seconds, report = train(features=X, labels=y, preset="paper", method="svm", gamma=gamma, c=1)
    peer = OneVsRestClassifier(SVC(gamma=gamma, cache_size=4000))
    peer_seconds, _ = fastest(lambda: peer.fit(X, y))
    results = harness.objectives(sum(map(objective, peer.estimators_)), report)
    work = f"RBF SVM, {len(X):,} × {X.shape[1]}, {len(peer.classes_)} classes"
    record(work, PEER, peer_seconds, seconds, results)
    return peer


def race_prediction(peer: OneVsRestClassifier, X: Array) -> None:
    seconds, _ = fastest(command("predict", features=X, output="scores.csv"))
    peer_seconds, theirs = fastest(lambda: peer.decision_function(X))
    ours = np.loadtxt("scores.csv", delimiter=",", skiprows=1, usecols=1)
    work = f"Predicting {len(X):,} rows with that model"
    record(work, PEER, peer_seconds, seconds, harness.scores(theirs, ours))


if __name__ == "__main__":
    rows = scaled(15_000)
    X, members = clusters(2 * rows, 200, count=16, separation=5)
    race_prediction(race_training(X[:rows], mislabelled(members[:rows] % 2, 0.1)), X[rows:])
    race_training(*clusters(scaled(7000), 60, count=20, separation=4))
