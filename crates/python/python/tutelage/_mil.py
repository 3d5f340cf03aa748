"""SVMs for noisy labels, a privileged view and a shifted target domain."""

import warnings
from collections.abc import Mapping
from functools import partial
from os import PathLike
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if

from . import _native
from ._bags import Samples
from ._base import Findings, HeldOut, NativeClassifier, Path, reported, write_page
from ._corrections import Corrections
from ._inputs import Floats, MatrixLike, as_text, as_vector, count_threads
from ._labels import Classes, Encoded, encode, from_names
from ._native import Question, label_key
from ._training import Arguments, ClassWeight, Target, TrainingSet, Validation
from ._views import Layout

Kernel: TypeAlias = Literal["linear", "rbf", "poly", "chi2", "precomputed"]


class MilClassifier(NativeClassifier):
    """A classifier for labels that are often wrong, as `tutelage train` learns it.

    `X` is a matrix of rows or, where whole bags were labelled, a list of matrices or an array of
    bags × rows × features. Every argument and every answer then has an entry for each bag.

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
    audit : whether to judge each training row's label too, or an HTML page to write for a review.
    random_state : decides every random choice.
    n_jobs : the number of threads; by default `OMP_NUM_THREADS`, or else one a core.

    Attributes
    ----------
    classes_ : the labels that it can predict.
    report_ : how training went, as `tutelage train --json` tells it.
    audit_ : with `audit`, each training row's verdict and suggested label, the most suspect first.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(
        [
            "privileged",
            "evidence",
            "corrections",
            "target",
            "bags",
            "groups",
            "validation",
            "X_val",
            "y_val",
            "bags_val",
        ],
        True,
    )
    __metadata_request__score: ClassVar = {"bags": True}
    __metadata_request__predict: ClassVar = {"bags": True}
    __metadata_request__predict_proba: ClassVar = {"bags": True}
    __metadata_request__decision_function: ClassVar = {"bags": True}

    # A pickle of an earlier version has these values.
    _was_fitted_on_bags = False
    _originals: NDArray[Any] | None = None

    def __init__(
        self,
        *,
        method: Literal[
            "auto", "svm", "smil", "mi-svm", "mil-cpb", "teacher", "ridge", "bag-statistics"
        ]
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
        audit: bool | Path = False,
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
        evidence: MatrixLike | None = None,
        corrections: Corrections | None = None,
        target: MatrixLike | Target | None = None,
        bags: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        validation: Validation | None = None,
        X_val: MatrixLike | None = None,
        y_val: ArrayLike | None = None,
        bags_val: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows `X` and their labels `y`, or a 0/1 matrix of labels.

        Parameters
        ----------
        sample_weight : how much each row counts.
        privileged : a view that exists only at training: numbers, or a string for each row.
        evidence : outside scores of each row against the labels, such as a zero-shot model's.
            Several go in a `dict`, by name.
        corrections : the true label of some rows, by position, or a file of them. None drops a row.
        target : unlabelled rows from where the classifier will be used.
        bags : each row's bag, where whole bags were labelled and `X` is one matrix.
        groups : the rows or bags that stay in one fold of the search, such as one recording's.
        validation : `(X, y)` or `(X, y, bags)` with clean labels, to choose settings on.
        X_val, y_val, bags_val : the same apart, so that a pipeline can transform the rows.
        """
        arguments = Arguments(
            X,
            y,
            sample_weight,
            privileged,
            evidence,
            corrections,
            target,
            bags,
            groups,
            validation,
            X_val,
            y_val,
            bags_val,
        )
        with_labels = evidence, corrections, validation, y_val
        originals = self._original_labels(are_needed=any(it is not None for it in with_labels))
        data, settings = self._job(arguments, originals)
        review = self.audit if isinstance(self.audit, str | PathLike) else None
        model, findings, page = self._call(partial(_native.train, data, settings, bool(review)), X)
        self.report_, self.audit_ = findings
        self._adopt(model, _classes(model, data.labels))
        self._originals = originals
        write_page(page, review)
        return self

    def predict(self, X: MatrixLike, bags: ArrayLike | None = None) -> NDArray[Any]:
        """The label of each row or, with `bags`, of each bag in order of first appearance."""
        answer = self._ask(Question.LABELS, X, bags)
        return self._classes.decode(*answer)

    def decision_function(self, X: MatrixLike, bags: ArrayLike | None = None) -> Floats:
        """A score for each class; of two classes, one score that is above 0 for the second."""
        answer = self._ask(Question.SCORES, X, bags)
        return self._classes.scores(*answer)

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
        model, samples = self._fitted(), self._samples(X, bags, stacklevel=3)
        job = partial(_native.hits, model, samples.rows, self._truth(samples, y), samples.bags())
        hits = self._call(job, X, self.n_features_in_)
        if sample_weight is None:
            return float(hits.mean())
        weights = as_vector("sample_weight", samples.for_rows("weights", sample_weight))
        return float(np.average(hits, weights=samples.bag_means(weights)))

    def evaluate(
        self,
        X: MatrixLike,
        y: ArrayLike,
        *,
        bags: ArrayLike | None = None,
        report: Path | None = None,
    ) -> dict[str, Any]:
        """What `tutelage evaluate --json` prints. `report` names an HTML page to write."""
        model, samples = self._fitted(), self._samples(X, bags, stacklevel=3)
        test = samples.rows, self._truth(samples, y), samples.bags()
        job = partial(_native.evaluate, model, *test, report is not None)
        return reported(self._call(job, X, self.n_features_in_), report)

    def key_rows(self, X: MatrixLike, bags: ArrayLike | None = None) -> NDArray[np.intp]:
        """For each bag, the row that gives the strongest evidence of its best-scoring class.

        That is a position within the bag if `X` is a list of bags, and otherwise a position in `X`.
        """
        model, samples = self._fitted(), Samples.of(X, bags, self._layout.names)
        ids = samples.bags()
        if ids is None or samples.bag_of_row is None:
            raise ValueError("key rows are those of bags; pass X as a list of bags, or pass bags")
        job = partial(_native.key_rows, model, samples.rows, ids)
        rows = np.array(self._call(job, X, self.n_features_in_), np.intp)
        if samples.is_listed:
            rows -= np.searchsorted(samples.bag_of_row, samples.ids)
        return rows

    def _job(
        self, arguments: Arguments, originals: NDArray[Any] | None = None
    ) -> tuple[TrainingSet, dict[str, object]]:
        """The data and the settings, as the native module reads them."""
        settings = self._settings()
        data = arguments.gather(settings, originals)
        for role in "positive", "background":
            if settings[role] is not None:
                settings[role] = data.labels.name_of(settings[role])
        return data, settings

    def _cross_validate(
        self, X: Any, y: ArrayLike, folding: tuple[int, int], with_page: bool, **inputs: Any
    ) -> tuple[Findings, HeldOut, Classes]:
        data, settings = self._job(Arguments(X, y, **inputs))
        job = partial(_native.cross_validate, data, settings, folding, with_page)
        findings, held_out = self._call(job, X)
        names = {name for answer in held_out[1:] if answer for name in answer[0]}
        return findings, held_out, _as_given(sorted(names), data.labels)

    def _adopt(self, model: _native.Model, classes: Classes, layout: Layout | None = None) -> None:
        super()._adopt(model, classes, layout)
        self._was_fitted_on_bags = model.classifier_summary()["trained_on_bags"]

    def _truth(self, samples: Samples, y: ArrayLike) -> Encoded:
        labels = encode(samples.for_rows("labels", y))
        return self._classes.as_truth(labels.standing_for(self._originals))

    def _ask(
        self, question: Question, X: MatrixLike, bags: ArrayLike | None
    ) -> tuple[list[str], Floats]:
        model, samples = self._fitted(), self._samples(X, bags, stacklevel=4)
        job = partial(_native.predict, model, samples.rows, samples.bags(), question)
        return self._call(job, X, self.n_features_in_)

    def _samples(self, X: MatrixLike, bags: ArrayLike | None, stacklevel: int) -> Samples:
        samples = Samples.of(X, bags, self._layout.names)
        if self._was_fitted_on_bags and samples.bag_of_row is None:
            warnings.warn(
                "This model was fitted on bags, but is answering for single rows, so a score will "
                "count rows and not bags. Pass X as a list of bags, which every scorer and splitter "
                "takes. If rows are meant, pass bags=range(len(X)).",
                stacklevel=stacklevel,
            )
        return samples

    def _names_labels(self) -> bool:
        has_roles = self.positive is not None or self.background is not None
        return has_roles or isinstance(self.class_weight, Mapping)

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
    return _as_given(names, labels)


def _as_given(names: list[str], labels: Encoded) -> Classes:
    """The classes with these `names`, in the type and the order that `labels` had them in."""
    keys, given = list(map(label_key, names)), list(map(label_key, labels.names))
    if not set(keys) <= set(given):
        # "other" is among them, so all are text.
        spellings = dict(zip(given, map(as_text, labels.classes.tolist()), strict=True))
        texts = np.array([spellings.get(key, name) for key, name in zip(keys, names, strict=True)])
        order = texts.argsort()
        return Classes(texts[order], [names[at] for at in order])
    if labels.is_matrix:
        return Classes(labels.classes, labels.names, is_matrix=True)
    learned = np.flatnonzero(np.isin(given, keys))
    return Classes(labels.classes[learned], [labels.names[at] for at in learned])


def compare(
    X: MatrixLike, y: ArrayLike, *, report: Path | None = None, **options: Any
) -> dict[str, Any]:
    """Test whether each method, the privileged view and the target rows beat a plain SVM.

    It takes the arguments of `MilClassifier.fit` and the parameters of `MilClassifier`, and
    returns what `tutelage compare --json` prints. `report` names an HTML page to write.
    """
    inputs = {name: options.pop(name) for name in Arguments._fields if name in options}
    estimator = MilClassifier(**options)
    data, settings = estimator._job(Arguments(X, y, **inputs))
    threads = count_threads(estimator.n_jobs)
    return reported(_native.compare(data, settings, report is not None, threads), report)
