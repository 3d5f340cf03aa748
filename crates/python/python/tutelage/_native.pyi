from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._base import Findings, HeldOut
from ._inputs import Matrix
from ._labels import Encoded
from ._training import TrainingSet

_Path: TypeAlias = str | PathLike[str]
_Floats: TypeAlias = NDArray[np.float64]
_Answer: TypeAlias = tuple[list[str], _Floats]
_Views: TypeAlias = Sequence[tuple[str, Matrix | list[str]]]
_Samples: TypeAlias = tuple[Matrix, Matrix, str, float | None]

VERSION: str

@final
class Question:
    LABELS: ClassVar[Question]
    SCORES: ClassVar[Question]
    PROBABILITIES: ClassVar[Question]

@final
class Model:
    def __new__(cls, bytes: bytes) -> Self: ...
    def save(self, path: _Path) -> None: ...
    def classifier_summary(self) -> dict[str, Any]: ...
    def dictionary_classes(self) -> list[str]: ...
    def atoms(self) -> int: ...
    def views(self) -> list[tuple[str, int, list[str] | None]]: ...

def load(path: _Path) -> Model: ...
def label_key(text: str) -> str: ...
def read_corrections(file: _Path, labels: Encoded) -> list[tuple[int, list[str]]]: ...
def train(
    data: TrainingSet, settings: Mapping[str, object], with_page: bool, threads: int
) -> tuple[Model, tuple[dict[str, Any], list[dict[str, Any]] | None], str | None]: ...
def compare(
    data: TrainingSet, settings: Mapping[str, object], with_page: bool, threads: int
) -> Findings: ...
def cross_validate(
    data: TrainingSet,
    settings: Mapping[str, object],
    folding: tuple[int, int],
    with_page: bool,
    threads: int,
) -> tuple[Findings, HeldOut]: ...
def evaluate(
    model: Model,
    rows: Matrix,
    truth: Encoded,
    bags: list[str] | None,
    with_page: bool,
    threads: int,
) -> Findings: ...
def key_rows(model: Model, rows: Matrix, bags: list[str], threads: int) -> list[int]: ...
def predict(
    model: Model, rows: Matrix, bags: list[str] | None, question: Question, threads: int
) -> _Answer: ...
def hits(
    model: Model, rows: Matrix, truth: Encoded, bags: list[str] | None, threads: int
) -> NDArray[np.bool_]: ...
def train_dictionary(
    views: _Views,
    labels: Encoded,
    tree: _Path | Sequence[str] | None,
    settings: Mapping[str, object],
    threads: int,
) -> tuple[Model, dict[str, Any]]: ...
def cross_validate_dictionary(
    samples: tuple[_Views, Encoded, list[str] | None],
    tree: _Path | Sequence[str] | None,
    settings: Mapping[str, object],
    folding: tuple[int, int],
    with_page: bool,
    threads: int,
) -> tuple[Findings, HeldOut]: ...
def evaluate_dictionary(
    model: Model, views: _Views, truth: Encoded, with_page: bool, threads: int
) -> Findings: ...
def update(model: Model, views: _Views, labels: Encoded, threads: int) -> None: ...
def predict_views(model: Model, views: _Views, question: Question, threads: int) -> _Answer: ...
def encode(model: Model, views: _Views, threads: int) -> NDArray[np.float32]: ...
def encode_sparsely(
    model: Model, views: _Views, labels: Encoded | None, atoms: int, threads: int
) -> NDArray[np.float32]: ...
def explain(model: Model, views: _Views, count: int, threads: int) -> list[list[str]]: ...
def mmd(samples: _Samples, threads: int) -> float: ...
def kernel_mean_matching(samples: _Samples, most: float, threads: int) -> _Floats: ...
def solve_qp(
    program: tuple[_Floats, _Floats, tuple[_Floats, _Floats], tuple[_Floats, _Floats]],
    start: tuple[_Floats, _Floats],
    tolerance: float | None,
    threads: int,
) -> dict[str, Any]: ...
def web_search(per_event: int, columns: int, seed: int) -> dict[str, Any]: ...
def venues(rows: int, seed: int) -> tuple[dict[str, _Floats], list[str], list[str]]: ...
