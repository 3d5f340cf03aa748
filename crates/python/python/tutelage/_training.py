"""The arguments of `fit` and `compare`, gathered for the native module."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight

from . import _callers
from ._bags import Samples, as_ids
from ._corrections import Corrections, as_decisions
from ._inputs import (
    Floats,
    Matrix,
    MatrixLike,
    as_captions,
    as_matrix,
    as_numbers,
    as_vector,
    count_rows,
)
from ._labels import Encoded, encode

Validation: TypeAlias = tuple[MatrixLike, ArrayLike] | tuple[MatrixLike, ArrayLike, ArrayLike]
ClassWeight: TypeAlias = Mapping[Any, float] | str | None


class Target(NamedTuple):
    """Target rows that every fold of a cross-validation gets whole.

    scikit-learn cuts any array that has as many rows as `X` along with it, but never a tuple.
    """

    rows: MatrixLike


class TrainingSet(NamedTuple):
    features: Matrix
    labels: Encoded
    privileged: Matrix | None
    captions: list[str] | None
    evidence: list[tuple[str, Matrix]]
    corrections: list[tuple[int, list[str]]]
    target: Matrix | None
    bags: list[str] | None
    groups: list[str] | None
    weights: Floats | None
    is_balanced: bool
    validation: tuple[Matrix, Encoded, list[str] | None] | None


class Arguments(NamedTuple):
    """The arguments of `MilClassifier.fit`, as the user gave them."""

    X: MatrixLike
    y: ArrayLike
    sample_weight: ArrayLike | None = None
    privileged: MatrixLike | None = None
    evidence: MatrixLike | None = None
    corrections: Corrections | None = None
    target: MatrixLike | Target | None = None
    bags: ArrayLike | None = None
    groups: ArrayLike | None = None
    validation: Validation | None = None
    X_val: MatrixLike | None = None
    y_val: ArrayLike | None = None
    bags_val: ArrayLike | None = None

    def gather(self, settings: Mapping[str, Any], originals: NDArray[Any] | None) -> TrainingSet:
        """Convert them. If a meta-estimator has numbered the labels, these are their `originals`."""
        self._refuse_untransformed()
        samples = Samples.of(self.X, self.bags)
        columns = samples.rows.names
        y = samples.for_rows("labels", self.y)
        labels = encode(y).standing_for(originals)
        sources = self.evidence if isinstance(self.evidence, dict) else {"evidence": self.evidence}
        evidence = [
            (name, _evidence(samples.joined("the evidence", scores), labels))
            for name, scores in sources.items()
            if scores is not None
        ]
        decisions = self._decisions(labels)
        labels = labels.including([label for _, own in decisions for label in own])

        weights = samples.for_rows("weights", self.sample_weight)
        weights = None if weights is None else as_vector("sample_weight", weights)
        class_weight = settings["class_weight"]
        is_balanced = class_weight == "balanced"
        if class_weight is not None and not is_balanced:
            factors = compute_sample_weight(class_weight, y if originals is None else originals[y])
            weights = factors * (1.0 if weights is None else weights)

        privileged = samples.joined("the privileged view", self.privileged)
        captions = as_captions(privileged)
        if (
            settings["privileged_kernel"] == "precomputed"
            and privileged is not None
            and not captions
        ):
            privileged = _own_columns(as_numbers(privileged))
        target, groups = self._whole_target(), samples.for_rows("groups", self.groups)
        return TrainingSet(
            features=samples.rows,
            labels=labels,
            privileged=None if privileged is None or captions else as_matrix(privileged),
            captions=captions,
            evidence=evidence,
            corrections=[(row, list(map(labels.name_of, own))) for row, own in decisions],
            target=None if target is None else Samples.of(target, columns=columns).rows,
            bags=samples.bags(),
            groups=None if groups is None else as_ids("groups", groups),
            weights=weights,
            is_balanced=is_balanced,
            validation=self._validation(columns),
        )

    def _refuse_untransformed(self) -> None:
        for name, given, transformable in [
            ("target", self.target, "target"),
            ("X_val", self.X_val, "X_val"),
            ("validation", self.validation, "X_val"),
        ]:
            if given is not None and _callers.skips_pipeline_steps(name):
                remedy = "pass X_val and y_val instead, " if name != transformable else ""
                raise ValueError(
                    f"{name} would skip the pipeline's earlier steps, which X goes through; {remedy}"
                    f'give the pipeline transform_input=["{transformable}"], and call '
                    "sklearn.set_config(enable_metadata_routing=True)"
                )

    def _decisions(self, labels: Encoded) -> list[tuple[int, list[Any]]]:
        if self.corrections is None:
            return []
        if _callers.is_in_model_selection():
            raise ValueError(
                "scikit-learn's folds renumber the rows that corrections name; use "
                "tutelage.cross_validate, or apply the corrections to y"
            )
        return as_decisions(self.corrections, labels)

    def _whole_target(self) -> MatrixLike | None:
        """The target rows. Refuses those that a cross-validation has cut, or could have."""
        # A pipeline's `transform_input` turns a `Target` into a plain tuple.
        if isinstance(self.target, tuple) and len(self.target) == 1:
            return self.target[0]
        could_be_cut = self.target is not None and count_rows(self.target) == count_rows(self.X)
        if could_be_cut and _callers.is_in_model_selection():
            raise ValueError(
                "the target has as many rows as X, so scikit-learn cuts it into folds too; "
                "pass target=tutelage.Target(rows) to keep it whole"
            )
        return self.target

    def _validation(
        self, columns: list[str] | None
    ) -> tuple[Matrix, Encoded, list[str] | None] | None:
        X, y, bags = self.X_val, self.y_val, self.bags_val
        if self.validation is not None:
            if X is not None or len(self.validation) not in (2, 3):
                raise ValueError("validation must be (X, y) or (X, y, bags), in place of X_val")
            X, y, bags = [*self.validation, None][:3]
        if (X is None) != (y is None):
            raise ValueError("X_val and y_val must be given together")
        if X is None:
            return None
        samples = Samples.of(X, bags, columns)
        return samples.rows, encode(samples.for_rows("validation labels", y)), samples.bags()


def _evidence(scores: MatrixLike, labels: Encoded) -> Matrix:
    """Outside scores, with the label of each column."""
    values, titles = as_numbers(scores), list(getattr(scores, "columns", ()))
    if titles and titles != list(range(len(titles))):
        return Matrix(as_matrix(values).values, list(map(labels.name_of, titles)))
    if values.shape[1] != len(labels.names):
        raise ValueError(
            f"the evidence needs a column for each of the {len(labels.names)} labels in sorted "
            "order, or must be a data frame whose columns are labels"
        )
    return Matrix(as_matrix(values).values, labels.names)


def _own_columns(kernel: Any) -> Any:
    """A precomputed kernel among the training rows. A fold cuts its rows but not its columns."""
    rows, columns = kernel.shape
    if rows == columns or not _callers.is_in_model_selection():
        return kernel
    kept = _callers.fold_rows(columns)
    if len(kept) != rows:
        raise ValueError(f"a precomputed privileged kernel must be square, not {rows} × {columns}")
    return kernel[:, kept]
