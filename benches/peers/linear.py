"""A linear SVM on many rows beside LIBLINEAR, with the same loss and cost."""

import numpy as np
from sklearn.svm import LinearSVC

import harness
from harness import accuracies, accuracy, clusters, fastest, named, record, scaled, train

COLUMNS, TEST_ROWS = 100, 20_000

if __name__ == "__main__":
    rows = scaled(300_000)
    features, truth = clusters(rows + TEST_ROWS, COLUMNS, count=2, separation=4)
    X, test = np.split(features, [rows])
    y = harness.mislabelled(truth[:rows], 0.05)
    peer_seconds, peer = fastest(lambda: LinearSVC(loss="hinge", random_state=0).fit(X, y))
    theirs = peer.score(test, truth[rows:])

    hints = (harness.rng.normal(size=(rows, 10)) + (y != truth[:rows])[:, None]) / np.sqrt(10)
    # The published pSVM+ has the optimum w = 0 on so many rows, so it runs at our defaults.
    for settings in {"preset": "paper"}, {"privileged": hints}:
        seconds, report = train(features=X, labels=y, method="svm", kernel="linear", **settings)
        results = accuracies(theirs, accuracy(features=test, labels=truth[rows:]))
        work = f"Linear {report['method']}, {rows:,} × {COLUMNS}"
        record(work, named("LIBLINEAR's SVM", "scikit-learn"), peer_seconds, seconds, results)
