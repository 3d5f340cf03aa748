"""An RBF SVM at a low rank beside Nyström features and LIBLINEAR."""

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import harness
from harness import accuracies, accuracy, clusters, fastest, named, record, scaled, train

COLUMNS, RANK, TEST_ROWS = 64, 500, 20_000
GAMMA = 1 / (2 * COLUMNS)

if __name__ == "__main__":
    rows = scaled(200_000)
    features, members = clusters(rows + TEST_ROWS, COLUMNS, count=16, separation=4)
    (X, test), (truth, answers) = np.split(features, [rows]), np.split(members % 2, [rows])
    y = harness.mislabelled(truth, 0.05)

    seconds, _ = train(features=X, labels=y, preset="paper", method="svm", gamma=GAMMA, rank=RANK)
    nystroem = Nystroem(gamma=GAMMA, n_components=RANK, random_state=0)
    peer = make_pipeline(nystroem, LinearSVC(loss="hinge", random_state=0))
    peer_seconds, _ = fastest(lambda: peer.fit(X, y))

    results = accuracies(peer.score(test, answers), accuracy(features=test, labels=answers))
    work = f"RBF SVM at `--rank {RANK}`, {rows:,} × {COLUMNS}"
    record(work, named("Nystroem, LIBLINEAR", "scikit-learn"), peer_seconds, seconds, results)
