"""Dictionaries for three views and a classifier, beside SPAMS and logistic regression."""

from pathlib import Path

import numpy as np
import spams
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from harness import Array, accuracies, accuracy, fastest, named, record, rng, saved, scaled, train

WIDTHS = [4096, 200, 100]
BRANCHES, LEAVES, FACTORS = 12, 15, 64
ATOMS, PASSES, BATCH, SPARSITY = 200, 10, 512, 0.1
TEST_ROWS = 2000


def view(labels: Array, columns: int) -> Array:
    """Noisy mixtures of a few factors, whose means are alike within a branch."""
    branches = np.repeat(rng.normal(size=(BRANCHES, FACTORS)), LEAVES, axis=0)
    means = 0.3 * (branches + rng.normal(size=branches.shape))
    factors = means[labels] + rng.normal(size=(len(labels), FACTORS))
    rows = factors @ rng.normal(size=(FACTORS, columns))
    return np.asarray(normalize(rows + rng.normal(scale=4, size=rows.shape)), np.float32)


def encode(views: list[Array], atoms: list[Array]) -> Array:
    pairs = zip(views, atoms, strict=True)
    return np.hstack([spams.lasso(X.T, D=D, lambda1=SPARSITY).T.toarray() for X, D in pairs])


def fit_peer(views: list[Array], labels: Array) -> tuple[list[Array], LogisticRegression]:
    settings = {"K": ATOMS, "lambda1": SPARSITY, "batchsize": BATCH, "verbose": False}
    atoms = [spams.trainDL(X.T, iter=PASSES * len(X) // BATCH, **settings) for X in views]
    return atoms, LogisticRegression(C=10).fit(encode(views, atoms), labels)


def arguments(views: list[Array]) -> str:
    return " ".join(f"--view v{at}={saved(f'v{at}', X)}" for at, X in enumerate(views))


if __name__ == "__main__":
    rows, classes = scaled(5400), BRANCHES * LEAVES
    labels = np.arange(rows + TEST_ROWS) % classes
    views = [view(labels, columns) for columns in WIDTHS]
    training, test = [X[:rows] for X in views], [X[rows:] for X in views]
    Path("tree.txt").write_text("".join(f"group {c // LEAVES} > {c}\n" for c in range(classes)))

    settings = {"tree": "tree.txt", "atoms": ATOMS, "iterations": PASSES, "tol": 0}
    seconds, _ = train(f"dict train {arguments(training)}", labels=labels[:rows], **settings)
    peer_seconds, (atoms, classifier) = fastest(lambda: fit_peer(training, labels[:rows]))

    theirs = classifier.score(encode(test, atoms), labels[rows:])
    results = accuracies(theirs, accuracy(arguments(test), labels=labels[rows:]))
    work = f"{ATOMS} atoms, {PASSES} passes, {rows:,} × {sum(WIDTHS):,}, {classes} classes"
    record(work, named("SPAMS, logistic regression", "spams-bin"), peer_seconds, seconds, results)
