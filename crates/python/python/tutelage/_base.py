"""What both estimators share: a native model, its classes and its file."""

import inspect
import pathlib
from collections.abc import Callable
from os import PathLike
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from . import _callers, _native
from ._inputs import Floats, MatrixLike, count_threads
from ._labels import Classes
from ._views import Layout

T = TypeVar("T")
Path: TypeAlias = str | PathLike[str]
#: Labels, and a matrix with a column for each.
Answer: TypeAlias = tuple[list[str], Floats]
#: Figures, and their HTML page if it was asked for.
Findings: TypeAlias = tuple[dict[str, Any], str | None]
#: Each row's fold or else 0, and its labels, scores and probabilities.
HeldOut: TypeAlias = tuple[list[int], Answer, Answer, Answer | None]


def reported(findings: Findings, path: Path | None) -> dict[str, Any]:
    """The figures, once their page is written."""
    figures, page = findings
    write_page(page, path)
    return figures


def write_page(page: str | None, path: Path | None) -> None:
    if path is not None and page is not None:
        pathlib.Path(path).write_text(page, "utf-8")


class NativeClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose fitted state is one model of the command line."""

    n_jobs: int | None
    random_state: int | np.random.RandomState | None
    classes_: NDArray[Any]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def save(self, path: Path) -> None:
        """Write the model as a file that the command line reads too."""
        self._fitted().save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a model that `save` or the command line wrote.

        The estimator is fitted, and its parameters are the defaults. Its classes are integers if
        all the labels are, and otherwise text.
        """
        estimator, model = cls(), _native.load(path)
        estimator._adopt(model, cls._saved_classes(model))
        return estimator

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle lacks the parameters that were added after it was made.
        parameters = inspect.signature(type(self)).parameters.items()
        defaults = {name: p.default for name, p in parameters if p.default is not p.empty}
        super().__setstate__(defaults | state)

    def __sklearn_clone__(self) -> Any:
        # A meta-estimator makes its copies before it hands them to workers, which cannot see it.
        renumbering = _callers.renumbering() if self._names_labels() else None
        if renumbering and renumbering.is_parallel:
            raise ValueError(
                f"{renumbering.caller} numbers the labels from 0, so its workers cannot tell which "
                f"ones the parameters of {type(self).__name__} name; give it n_jobs=1, or number "
                "the labels from 0 yourself"
            )
        return super().__sklearn_clone__()

    def _cross_validate(
        self, X: Any, y: ArrayLike, folding: tuple[int, int], with_page: bool, **inputs: Any
    ) -> tuple[Findings, HeldOut, Classes]:
        """Run the folds and repeats of `folding`, and leave the estimator as it is."""
        raise NotImplementedError

    def _names_labels(self) -> bool:
        """Whether a parameter refers to labels, and so depends on how they are written."""
        raise NotImplementedError

    def _original_labels(self, *, are_needed: bool = False) -> NDArray[Any] | None:
        """The labels that a meta-estimator has numbered from 0, if that matters."""
        renumbering = _callers.renumbering() if are_needed or self._names_labels() else None
        return renumbering.labels if renumbering else None

    @staticmethod
    def _saved_classes(model: _native.Model) -> Classes:
        raise NotImplementedError

    def _adopt(self, model: _native.Model, classes: Classes, layout: Layout | None = None) -> None:
        self._model, self._classes, self._layout = model, classes, layout or Layout.of_model(model)
        self.classes_, self.n_features_in_ = classes.values, self._layout.columns
        if self._layout.names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(self._layout.names, dtype=object)

    def _fitted(self) -> _native.Model:
        if not hasattr(self, "_model"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit or load.")
        return self._model

    def _settings(self) -> dict[str, object]:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        # `get_params` would take a twentieth of a small fit's time.
        return {**vars(self), "random_state": seed}

    def _call(self, job: Callable[[int], T], X: MatrixLike, columns: int | None = None) -> T:
        """Run `job(threads)`. If it refuses the shape of `X`, add scikit-learn's words for that."""
        threads = count_threads(self.n_jobs)
        try:
            return job(threads)
        except ValueError as error:
            if remark := self._shape_fault(X, columns):
                error.args = (f"{error}\n{remark}",)
            raise

    def _shape_fault(self, X: MatrixLike, columns: int | None) -> str | None:
        shape: Any = getattr(X, "shape", ())
        if len(shape) != 2 or hasattr(X, "columns"):
            return None
        if columns not in (None, shape[1]):
            name = type(self).__name__
            return (
                f"X has {shape[1]} features, but {name} is expecting {columns} features as input."
            )
        if shape[1] == 0:
            return f"Found 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        return None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
