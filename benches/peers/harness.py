"""What the cases share. `cargo xtask bench` runs each in an empty folder, with `tutelage` on the
PATH and the share of the rows to use as its argument."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]

#: A job is repeated this often, unless its runs have already taken `ENOUGH_SECONDS`.
REPEATS = 5
ENOUGH_SECONDS = 5.0

rng = np.random.default_rng(0)


class Results(NamedTuple):
    """Both sides' results in words, and whether ours is as good."""

    text: str
    is_matched: bool


def scaled(rows: int) -> int:
    return round(rows * float(sys.argv[1]))


def clusters(rows: int, columns: int, count: int, separation: float) -> tuple[Array, Array]:
    """Unit Gaussians whose centres lie about `separation` apart, and each row's cluster."""
    centres = rng.normal(scale=separation / np.sqrt(2 * columns), size=(count, columns))
    members = rng.integers(count, size=rows)
    return centres[members] + rng.normal(size=(rows, columns)), members


def mislabelled(truth: Array, share: float) -> Array:
    """0/1 labels, of which about `share` are flipped."""
    return np.where(rng.random(len(truth)) < share, 1 - truth, truth)


def fastest(job: Callable[[], T]) -> tuple[float, T]:
    """The shortest wall time of `job`, and what it returns."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) == REPEATS or sum(times) > ENOUGH_SECONDS:
            return min(times), result


def saved(name: str, array: Array) -> str:
    np.save(f"{name}.npy", array)
    return f"{name}.npy"


def command(words: str, **options: object) -> Callable[[], str]:
    """A job that runs the program and returns its output. Arrays are saved beforehand."""
    arguments = ["tutelage", *words.split(), "--quiet", "--model", "model"]
    for name, value in options.items():
        text = saved(name, value) if isinstance(value, np.ndarray) else str(value)
        arguments += [f"--{name.replace('_', '-')}", text]
    return lambda: subprocess.check_output(arguments, text=True)


def train(words: str = "train", /, **options: object) -> tuple[float, dict[str, Any]]:
    """The time and the report of the whole process, from reading files to writing the model."""
    seconds, output = fastest(command(f"{words} --json", **options))
    return seconds, json.loads(output)


def accuracy(words: str = "", /, **options: object) -> float:
    """The accuracy of the model that was trained last."""
    return float(json.loads(command(f"evaluate --json {words}", **options)())["accuracy"])


def objectives(theirs: float, report: dict[str, Any]) -> Results:
    ours = sum(entry["objective"] for entry in report["classes"])
    return Results(f"objective {theirs:.6g}, {ours:.6g}", bool(abs(ours / theirs - 1) < 1e-3))


def accuracies(theirs: float, ours: float) -> Results:
    return Results(f"accuracy {theirs:.1%}, {ours:.1%}", bool(ours > theirs - 0.005))


def scores(theirs: Array, ours: Array) -> Results:
    gap = float(np.abs(theirs - ours).max())
    return Results(f"scores within {gap:.1g}", gap < 0.01)


def named(peer: str, package: str) -> str:
    return f"{peer} ({package} {version(package)})"


def record(work: str, peer: str, peer_seconds: float, seconds: float, results: Results) -> None:
    row = {
        "work": work,
        "peer": peer,
        "peer_seconds": peer_seconds,
        "seconds": seconds,
        "results": results.text,
        "is_matched": results.is_matched,
    }
    with Path("rows.jsonl").open("a") as rows:
        print(json.dumps(row), file=rows)
