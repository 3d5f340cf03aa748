"""`train` with no settings: beside one logistic regression, and beside itself on a smaller job."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness import (
    Array,
    Results,
    accuracies,
    accuracy,
    clusters,
    fastest,
    named,
    record,
    rng,
    scaled,
    train,
)

COLUMNS, TEST_ROWS = 384, 5_000


def searched(truth: Array, classes: int) -> tuple[Array, str]:
    """Labels of which 30% are the next class, and a file of captions that hint at the true one."""
    common = rng.zipf(1.3, (len(truth), 8)) % 5000
    own = 5000 + 30 * truth[:, None] + rng.integers(30, size=(len(truth), 3))
    lines = (" ".join(f"w{word}" for word in words) for words in np.c_[common, own])
    path = Path(f"captions-{len(truth)}.txt")
    path.write_text("\n".join(lines))
    return (truth + (rng.random(len(truth)) < 0.3)) % classes, str(path)


def race(rows: int, classes: int, has_captions: bool) -> None:
    features, truth = clusters(rows + TEST_ROWS, COLUMNS, classes, separation=5.5)
    X, test = np.split(features.astype(np.float32), [rows])
    y, captions = searched(truth[:rows], classes) if has_captions else (truth[:rows], None)
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=500))
    peer_seconds, _ = fastest(lambda: peer.fit(X, y))
    seconds, _ = train(features=X, labels=y, memory="2G", **{"text": captions} if captions else {})
    ours = accuracy(features=test, labels=truth[rows:])
    work = f"The default, {rows:,} × {COLUMNS}, {classes} classes{', captions' * has_captions}"
    peer_name = named("One logistic regression", "scikit-learn")
    record(work, peer_name, peer_seconds, seconds, accuracies(peer.score(test, truth[rows:]), ours))


def growth(work: str, most: float, small: dict[str, object], large: dict[str, object]) -> None:
    """The `large` job should take at most `most` times as long as the `small` one."""
    (base, _), (seconds, _) = train(**small), train(**large)
    results = Results(f"{seconds / base:.1f} times as long", is_matched=True)
    record(work, f"{most:g} times the smaller job", most * base, seconds, results)


def tenfold(work: str, rows: int, **arrays: Array) -> None:
    small, large = ({k: v[:n] for k, v in arrays.items()} for n in (rows // 10, rows))
    growth(f"Ten times the rows, {work}", 10, dict(small), dict(large))


def sparse_file(columns: int) -> dict[str, object]:
    path = Path(f"{columns}.svm")
    path.write_text("".join(f"{i % 2} {1 + i % 2}:1 {3 + i}:1 {columns}:{i}\n" for i in range(150)))
    return {"features": path, "labels": path}


if __name__ == "__main__":
    race(scaled(12_000), 69, has_captions=False)
    race(scaled(270_000), 188, has_captions=True)

    rows = scaled(40_000)
    X, truth = clusters(rows, 50, 5, separation=3.5)
    jobs: list[dict[str, object]] = []
    for count in rows // 10, rows:
        y, text = searched(truth[:count], 5)
        jobs.append({"features": X[:count], "labels": y, "text": text, "target": X[-2000:] + 0.5})
    growth(f"Ten times the rows, {rows:,} × 50 with captions and a target", 10, *jobs)

    rows = scaled(30_000)
    repeated = rng.normal(size=(300, 3))[rng.integers(300, size=rows)]
    work = f"{rows:,} × 3, repeated and with random labels"
    tenfold(work, rows, features=repeated, labels=rng.integers(3, size=rows))

    rows = scaled(40_000)
    bags = np.arange(rows) % 40
    X = rng.normal(size=(rows, 10)) + (bags % 2 * (rng.random(rows) < 0.1))[:, None]
    tenfold(f"{rows:,} × 10 in 40 bags", rows, features=X, labels=bags % 2, bags=bags)

    X, truth = clusters(scaled(6_000), 64, 200, separation=7)
    few: dict[str, object] = {"features": X, "labels": truth % 20}
    growth("200 classes in place of 20", 4, few, few | {"labels": truth})
    growth("16 million empty columns in place of 4,000", 4, sparse_file(2**12), sparse_file(2**24))
