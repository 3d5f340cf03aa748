"""SVMs for noisy labels, a privileged view and a shifted target domain."""

from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if

from . import _native
from ._base import NativeClassifier
from ._inputs import Floats, MatrixLike, as_bag_ids, as_matrix, count_threads
from ._labels import Classes, Encoded, encode, from_names
from ._native import Question
from ._training import ClassWeight, Target, Validation, gather

Kernel: TypeAlias = Literal["linear", "rbf", "poly", "chi2", "precomputed"]


class MilClassifier(NativeClassifier):
    """A classifier for labels that are often wrong, as `tutelage train` learns it.

    A parameter left at None is chosen from the data, or set by the preset.

    Parameters
    ----------
    method : how wrong labels are dealt with.
    preset : "paper" for the published settings, with no scaling, search or calibration.
    positive : the one label to learn, against all others.
    background : the label of rows that belong to no class.
    bag_size : without `bags`, each class's rows are cut in order into bags of this size.
    positive_ratio : the least share of true positives in a positive bag.
    bag_score : how a bag's score comes from its rows' scores.
    privileged_rows : the rows whose privileged view is used.
    scale : how the features are scaled.
    kernel, gamma, degree, coef0 : the kernel on the features.
    privileged_kernel, privileged_gamma : the kernel on the privileged view.
    c : the cost of a margin violation.
    c_privileged : the cost of the slack that the privileged view predicts.
    slack_penalty : the penalty on that slack function's norm.
    c_domain : the cap on a row's influence, for each unit of its domain weight.
    mmd_weight : the weight of the squared distance to the target rows.
    class_weight : "balanced", or a factor for each label.
    tol : the largest violation of the optimality conditions.
    rank : approximates the kernels by factors of this rank.
    memory : the bound on working data, in bytes or as "512M".
    audit : whether to judge each training row's label too.
    random_state : decides every random choice.
    n_jobs : the number of threads; by default `OMP_NUM_THREADS`, or else one a core.

    Attributes
    ----------
    classes_ : the labels that it can predict.
    report_ : how training went, as `tutelage train --json` tells it.
    audit_ : with `audit`, each training row's verdict, the most suspect first.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["privileged", "target", "bags", "validation"], True
    )
    __metadata_request__score: ClassVar = {"bags": True}

    def __init__(
        self,
        *,
        method: Literal["auto", "svm", "smil", "mi-svm", "mil-cpb", "teacher", "ridge"]
        | None = None,
        preset: Literal["paper"] | None = None,
        positive: object = None,
        background: object = None,
        bag_size: int | None = None,
        positive_ratio: float | None = None,
        bag_score: Literal["mean", "quota"] | None = None,
        privileged_rows: Literal["positive", "all"] | None = None,
        scale: Literal["none", "standard", "bounded", "l2"] | None = None,
        kernel: Kernel | None = None,
        gamma: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        privileged_kernel: Kernel | None = None,
        privileged_gamma: float | None = None,
        c: float | None = None,
        c_privileged: float | None = None,
        slack_penalty: float | None = None,
        c_domain: float | None = None,
        mmd_weight: float | None = None,
        class_weight: ClassWeight = None,
        tol: float | None = None,
        rank: int | None = None,
        memory: int | str | None = None,
        audit: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.preset = preset
        self.positive = positive
        self.background = background
        self.bag_size = bag_size
        self.positive_ratio = positive_ratio
        self.bag_score = bag_score
        self.privileged_rows = privileged_rows
        self.scale = scale
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.privileged_kernel = privileged_kernel
        self.privileged_gamma = privileged_gamma
        self.c = c
        self.c_privileged = c_privileged
        self.slack_penalty = slack_penalty
        self.c_domain = c_domain
        self.mmd_weight = mmd_weight
        self.class_weight = class_weight
        self.tol = tol
        self.rank = rank
        self.memory = memory
        self.audit = audit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        privileged: MatrixLike | None = None,
        target: MatrixLike | Target | None = None,
        bags: ArrayLike | None = None,
        validation: Validation | None = None,
    ) -> Self:
        """Learn from the rows `X` and their labels `y`, or a 0/1 matrix of labels.

        Parameters
        ----------
        sample_weight : how much each row counts.
        privileged : a view that exists only at training: numbers, or a string for each row.
        target : unlabelled rows from where the classifier will be used.
        bags : each row's bag, where whole bags were labelled.
        validation : `(X, y)` or `(X, y, bags)` with clean labels, to choose settings on.
        """
        data = gather(
            X,
            y,
            privileged=privileged,
            target=target,
            bags=bags,
            sample_weight=sample_weight,
            class_weight=self.class_weight,
            validation=validation,
        )
        model, findings = self._call(partial(_native.train, data, self._settings()), X)
        self.report_, self.audit_ = findings
        self._adopt(model, _classes(model, data.labels))
        return self

    def predict(self, X: MatrixLike, bags: ArrayLike | None = None) -> NDArray[Any]:
        """The label of each row or, with `bags`, of each bag in order of first appearance."""
        answer = self._ask(Question.LABELS, X, bags)
        return self._classes.decode(*answer)

    def decision_function(self, X: MatrixLike, bags: ArrayLike | None = None) -> Floats:
        """A score for each class; of two classes, one score that is above 0 for the second."""
        names, scores = self._ask(Question.SCORES, X, bags)
        if self._classes.is_matrix:
            return self._classes.arrange(names, scores, absent=-np.inf)
        # The one label without a score wins where no score is above 0.
        scores = self._classes.arrange(names, scores)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _is_calibrated(self) -> bool:
        if hasattr(self, "_model"):
            return bool(self._model.classifier_summary()["calibrated"])
        return self.preset is None

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: MatrixLike, bags: ArrayLike | None = None) -> Floats:
        """Each class's probability. The preset leaves calibration out, and this method with it."""
        answer = self._ask(Question.PROBABILITIES, X, bags)
        return self._classes.arrange(*answer)

    def score(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        bags: ArrayLike | None = None,
    ) -> float:
        """The share of rows, or of bags, that are labelled rightly. A bag has its rows' labels.

        With `positive` or `background`, "other" or the background is right for every label
        that was not learned.
        """
        ids = as_bag_ids(bags)
        job = partial(_native.hits, self._fitted(), as_matrix(X), encode(y), ids)
        hits = self._call(job, X, self.n_features_in_)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if ids is not None and weights is not None:
            numbers = {bag: number for number, bag in enumerate(dict.fromkeys(ids))}
            bag_of_row = [numbers[bag] for bag in ids]
            weights = np.bincount(bag_of_row, weights) / np.bincount(bag_of_row)
        return float(np.average(hits, weights=weights))

    def _ask(
        self, question: Question, X: MatrixLike, bags: ArrayLike | None
    ) -> tuple[list[str], Floats]:
        job = partial(_native.predict, self._fitted(), as_matrix(X), as_bag_ids(bags), question)
        return self._call(job, X, self.n_features_in_)

    @staticmethod
    def _saved_classes(model: _native.Model) -> Classes:
        return _classes(model, None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _classes(model: _native.Model, labels: Encoded | None) -> Classes:
    """The labels that `model` can give, as `labels` had them if those are known."""
    summary = model.classifier_summary()
    rest = [] if summary["rest"] is None else [summary["rest"]]
    names = [*rest, *summary["classes"]]
    if labels is None:
        return Classes(from_names(names), is_matrix=summary["several_labels"])
    if not set(names) <= set(labels.names):
        return Classes(np.array(names))
    if labels.is_matrix:
        return Classes(labels.classes, is_matrix=True)
    return Classes(labels.classes[np.isin(labels.names, names)])


def compare(
    X: MatrixLike,
    y: ArrayLike,
    *,
    privileged: MatrixLike | None = None,
    target: MatrixLike | Target | None = None,
    bags: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    validation: Validation | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Test whether each method, the privileged view and the target rows beat a plain SVM.

    It takes the arguments of `MilClassifier.fit` and the parameters of `MilClassifier`, and
    returns what `tutelage compare --json` prints.
    """
    estimator = MilClassifier(**parameters)
    data = gather(
        X,
        y,
        privileged=privileged,
        target=target,
        bags=bags,
        sample_weight=sample_weight,
        class_weight=estimator.class_weight,
        validation=validation,
    )
    return _native.compare(data, estimator._settings(), count_threads(estimator.n_jobs))
