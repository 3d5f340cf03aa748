"""A dictionary for each view, guided by a tree of classes, and a classifier on its codes."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.metrics import accuracy_score

from . import _native
from ._bags import as_ids
from ._base import Findings, HeldOut, NativeClassifier, Path, reported
from ._inputs import Floats
from ._labels import Classes, encode, from_names, label_keys, united
from ._native import Question
from ._views import Layout, Listed, Ranges, Views, are_several, listed


class TreeDictionaryClassifier(TransformerMixin, NativeClassifier):
    """Tree-guided multimodal dictionaries, as `tutelage dict train` learns them.

    `X` is a list of views, a mapping of names to views, or one matrix that `views` cuts up. A view
    is a matrix or a list of captions, and captions alone may be all of `X`.
    Once fitted, any view may be left out, and a row that is all NaN is missing. A parameter left
    at None has the command line's default.

    Parameters
    ----------
    views : the columns of each view in one matrix, as `(start, stop)`, a slice or a range: a
        list, or a mapping by name. Views without names are called "1", "2" and so on.
    tree : paths such as "sports > ball > Soccer", nested mappings and lists of names, or the name
        of a tree file.
    preset : "paper" for the published method.
    atoms : the number of atoms in each view.
    tree_penalty : how strongly each branch is held to few atoms.
    ridge : the penalty on the squared codes.
    node_weights : the weight of each node in the tree penalty.
    scale : how each view is scaled.
    iterations : the most rounds of batch training.
    tol : a view stops once a round lowers its objective by less than this share.
    landmarks : the number of kernel features of the classifier.
    neighbours : the number of nearest samples that vote in the classifier; 0 keeps none.
    batch_size : the number of streamed samples that one online step takes.
    sparse_atoms : makes `transform` give sparse codes, with this many atoms in each view.
    memory : the bound on working data, in bytes or as "512M".
    random_state : decides every random choice.
    n_jobs : the number of threads; by default `OMP_NUM_THREADS`, or else one a core.

    Attributes
    ----------
    classes_ : the labels, in the order of the probabilities' columns.
    report_ : how batch training went, as `tutelage dict train --json` tells it.
    """

    def __init__(
        self,
        *,
        views: Ranges | None = None,
        tree: Sequence[str] | Mapping[Any, Any] | PathLike[str] | None = None,
        preset: Literal["paper"] | None = None,
        atoms: int | None = None,
        tree_penalty: float | None = None,
        ridge: float | None = None,
        node_weights: Literal["size", "uniform"] | None = None,
        scale: Literal["none", "standard", "l2"] | None = None,
        iterations: int | None = None,
        tol: float | None = None,
        landmarks: int | None = None,
        neighbours: int | None = None,
        batch_size: int | None = None,
        sparse_atoms: int | None = None,
        memory: int | str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.tree = tree
        self.preset = preset
        self.atoms = atoms
        self.tree_penalty = tree_penalty
        self.ridge = ridge
        self.node_weights = node_weights
        self.scale = scale
        self.iterations = iterations
        self.tol = tol
        self.landmarks = landmarks
        self.neighbours = neighbours
        self.batch_size = batch_size
        self.sparse_atoms = sparse_atoms
        self.memory = memory
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Views, y: ArrayLike) -> Self:
        """Learn the dictionaries and the classifier from scratch."""
        layout, views = self._training_views(X)
        labels = encode(y).standing_for(self._original_labels())
        job = partial(_native.train_dictionary, views, labels, self._tree(), self._settings())
        model, self.report_ = self._call(job, X)
        self._adopt(model, Classes(labels.classes, labels.names), layout)
        return self

    def partial_fit(self, X: Views, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from more samples, whose classes may be new. The first call is a `fit`.

        Any of `classes` that no sample has had yet gets a probability of 0.
        """
        labels, is_fitted = encode(y), hasattr(self, "_model")
        known = [self.classes_] if is_fitted else []
        known += [] if classes is None else [np.asarray(classes)]
        merged = Classes(united(*known, labels.classes))
        if is_fitted:
            job = partial(_native.update, self._model, self._views(X), labels)
            self._call(job, X, self.n_features_in_)
        else:
            self.fit(X, y)
        self._adopt(self._model, merged, self._layout)
        return self

    def predict(self, X: Views) -> NDArray[Any]:
        """Each sample's likeliest class."""
        answer = self._ask(Question.LABELS, X)
        return self._classes.decode(*answer)

    def predict_proba(self, X: Views) -> Floats:
        """Each class's probability."""
        answer = self._ask(Question.PROBABILITIES, X)
        return self._classes.arrange(*answer)

    def score(self, X: Views, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of samples that are labelled rightly, in any spelling of their labels."""
        predicted, truth = self.predict(X), encode(y)
        if truth.is_matrix:
            raise ValueError("a dictionary needs one label a row")
        keys = label_keys(truth.classes)
        if not np.isin(keys, label_keys(self.classes_)).any():
            raise ValueError(
                f"none of the true labels, such as {truth.names[0]!r}, is one of the model's"
            )
        true_keys = keys[np.asarray(truth.members)]
        return float(accuracy_score(true_keys, label_keys(predicted), sample_weight=sample_weight))

    def evaluate(self, X: Views, y: ArrayLike, *, report: Path | None = None) -> dict[str, Any]:
        """What `tutelage evaluate --json` prints. `report` names an HTML page to write."""
        test = self._fitted(), self._views(X), encode(y)
        job = partial(_native.evaluate_dictionary, *test, report is not None)
        return reported(self._call(job, X, self.n_features_in_), report)

    def transform(self, X: Views) -> NDArray[np.float32]:
        """Each sample's codes, with the views side by side. A missing view's are zero.

        With `sparse_atoms`, they are the `sparse_codes` of the predicted classes.
        """
        if self.sparse_atoms is not None:
            return self.sparse_codes(X, atoms=self.sparse_atoms)
        job = partial(_native.encode, self._fitted(), self._views(X))
        return self._call(job, X, self.n_features_in_)

    def sparse_codes(
        self, X: Views, y: ArrayLike | None = None, *, atoms: int = 16
    ) -> NDArray[np.float32]:
        """Codes on the `atoms` atoms of each view that the branch of a sample's class uses most.

        The classes are `y`, or else the predicted ones.
        """
        model, labels = self._fitted(), None if y is None else encode(y)
        job = partial(_native.encode_sparsely, model, self._views(X), labels, _count(atoms))
        return self._call(job, X, self.n_features_in_)

    def explain(self, X: Views, atoms: int = 3) -> list[list[str]]:
        """For each sample, the atoms of its predicted class's branch that describe it best.

        They are its largest sparse codes, named as in `get_feature_names_out`.
        """
        job = partial(_native.explain, self._fitted(), self._views(X), _count(atoms))
        return self._call(job, X, self.n_features_in_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the codes' columns: the view's, and the atom's number from 1.

        `input_features` must be the columns that were fitted, if given.
        """
        model = self._fitted()
        self._check_input_features(input_features)
        atoms = range(1, model.atoms() + 1)
        return np.array([f"{name}_{atom}" for name, *_ in model.views() for atom in atoms], object)

    def _cross_validate(
        self,
        X: Views,
        y: ArrayLike,
        folding: tuple[int, int],
        with_page: bool,
        groups: ArrayLike | None = None,
        **others: Any,
    ) -> tuple[Findings, HeldOut, Classes]:
        if others:
            raise TypeError(f"a dictionary takes groups, but not {', '.join(others)}")
        labels, ids = encode(y), None if groups is None else as_ids("groups", groups)
        samples, settings = (self._training_views(X)[1], labels, ids), self._settings()
        job = partial(_native.cross_validate_dictionary, samples, self._tree(), settings)
        return *self._call(partial(job, folding, with_page), X), Classes(labels.classes)

    def _training_views(self, X: Views) -> tuple[Layout | None, Listed]:
        """The views in `X`, and where they lie if it is one matrix."""
        if are_several(X):
            return None, listed(X)
        layout = Layout.of_matrix(X, self.views)
        return layout, layout.cut(X)

    def _tree(self) -> Sequence[str] | PathLike[str] | None:
        return [json.dumps(self.tree)] if isinstance(self.tree, Mapping) else self.tree

    def _ask(self, question: Question, X: Views) -> tuple[list[str], Floats]:
        job = partial(_native.predict_views, self._fitted(), self._views(X), question)
        return self._call(job, X, self.n_features_in_)

    def _views(self, X: Views) -> Listed:
        """The views in `X`, under the fitted model's names."""
        return listed(X, self._model) if are_several(X) else self._layout.cut(X)

    def _names_labels(self) -> bool:
        return self.tree is not None

    def _check_input_features(self, input_features: ArrayLike | None) -> None:
        if input_features is None:
            return
        given = np.asarray(input_features, object).tolist()
        if self._layout.names not in (None, given):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(given) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to the number of features "
                f"({self.n_features_in_}), not {len(given)}"
            )

    @staticmethod
    def _saved_classes(model: _native.Model) -> Classes:
        return Classes(from_names(model.dictionary_classes()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _count(atoms: int) -> int:
    if isinstance(atoms, bool) or not isinstance(atoms, int | np.integer) or atoms < 1:
        raise ValueError(f"the number of atoms must be a whole number above 0, not {atoms!r}")
    return int(atoms)
