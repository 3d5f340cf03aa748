"""The readers of `.npy`, CSV and LIBSVM files beside those that Python users have."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from harness import REPEATS, Results, fastest, named, record, rng, scaled

COLUMNS, BLOCK_ROWS = 200, 1000


def write_repeated(name: str, block: bytes, size: int) -> None:
    """A text file of about `size` bytes. Formatting every row anew would take minutes."""
    Path(name).write_bytes(block * max(1, round(size / len(block))))


def race(kind: str, name: str, peer: str, read: Callable[[str], tuple[int, ...]]) -> None:
    runs = [
        subprocess.check_output(["xtask", "time-reading", name]).split() for _ in range(REPEATS)
    ]
    seconds, ours = min(float(run[0]) for run in runs), tuple(map(int, runs[0][1:]))
    peer_seconds, theirs = fastest(lambda: read(name))
    results = Results("shape {:,} × {:,}, {:,} × {:,}".format(*theirs, *ours), theirs == ours)
    work = f"Reading {Path(name).stat().st_size / 1e6:.0f} MB of {kind}"
    record(work, peer, peer_seconds, seconds, results)
    Path(name).unlink()


if __name__ == "__main__":
    size = scaled(500_000_000)

    np.save("rows.npy", rng.random((size // (8 * COLUMNS), COLUMNS)))
    race("`.npy`", "rows.npy", named("`load`", "numpy"), lambda name: np.load(name).shape)

    text = io.BytesIO()
    np.savetxt(text, rng.normal(size=(BLOCK_ROWS, COLUMNS)), fmt="%.8g", delimiter=",")
    write_repeated("rows.csv", text.getvalue(), size)
    peer = named("`read_csv`", "pandas")
    race("CSV", "rows.csv", peer, lambda name: pd.read_csv(name, header=None).shape)

    text = io.BytesIO()
    block = sparse.random_array((BLOCK_ROWS, 10_000), density=0.01, format="csr", rng=rng)
    dump_svmlight_file(block, rng.integers(2, size=BLOCK_ROWS), text, zero_based=False)
    write_repeated("rows.libsvm", text.getvalue(), size)
    peer = named("`load_svmlight_file`", "scikit-learn")
    race("LIBSVM text", "rows.libsvm", peer, lambda name: load_svmlight_file(name)[0].shape)
