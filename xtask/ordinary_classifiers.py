"""scikit-learn's classifiers on the splits of the `dictionary` experiment.

Usage: python xtask/ordinary_classifiers.py DATA target/experiments/dictionary/results.json

Each gets the best of its costs on the test rows, which favours it.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.io import loadmat
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

FILES = {"ccv": "CCV.mat", "scene15": "Scene-15.mat", "leaves100": "100Leaves.mat"}
CLASSIFIERS = {
    "Logistic regression": [LogisticRegression(C=c, max_iter=2000) for c in (1, 10, 100)],
    "RBF SVM": [SVC(C=c) for c in (1, 3, 10)],
}


def read(data: Path, name: str) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """The views side by side, each with a total variance of 1, and the classes."""
    variables = loadmat(data / name / FILES[name])
    views = list(variables["X"].flat)
    if name == "leaves100":
        # In the published second view, the first species stands 35th.
        views[1][:560] = np.roll(views[1][:560], 16, axis=0)
    joined = np.hstack([scale(view.astype(float)) / np.sqrt(view.shape[1]) for view in views])
    return joined, variables["Y" if name == "scene15" else "y"].ravel()


def summary(values: list[float]) -> str:
    """The mean, with its 95% interval if the splits differ."""
    if len(values) == 1:
        return f"{values[0]:.1f}"
    radius = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{np.mean(values):.1f} ± {radius:.1f}"


def main(data: Path, results: Path) -> None:
    for name, splits in json.loads(results.read_text())["training_rows"].items():
        x, y = read(data, name)
        masks = [np.isin(np.arange(len(y)), rows) for rows in dict.fromkeys(map(tuple, splits))]
        for classifier, grid in CLASSIFIERS.items():
            best = [
                100 * max(model.fit(x[seen], y[seen]).score(x[~seen], y[~seen]) for model in grid)
                for seen in masks
            ]
            print(f"{name}, {classifier}: {summary(best)}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
