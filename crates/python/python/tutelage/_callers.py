"""What scikit-learn's meta-estimators did to the arguments of `fit` on their way.

They transform, cut and renumber some arguments but not others, and tell the estimator nothing of
it. Their stack frames are the only evidence, and this module alone reads them.
"""

import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

_MAKERS_OF_FOLDS = "sklearn.model_selection.", "sklearn.calibration"
_RENUMBERING_ENSEMBLES = tuple(
    f"sklearn.ensemble._{module}" for module in ("bagging", "stacking", "voting")
)


def _frames(*modules: str) -> Iterator[FrameType]:
    """The running calls into these modules or packages, the innermost first."""
    return (frame for frame, _ in traceback.walk_stack(None) if _is_in(frame, *modules))


def _is_in(frame: FrameType, *modules: str) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(modules)


def is_in_model_selection() -> bool:
    return any(_frames(*_MAKERS_OF_FOLDS))


def skips_pipeline_steps(argument: str) -> bool:
    """Whether a pipeline transformed `X`, and passed this argument on as it was."""
    for frame in _frames("sklearn.pipeline", "imblearn.pipeline"):
        pipeline: Any = frame.f_locals.get("self")
        earlier = getattr(pipeline, "steps", [])[:-1]
        transformed = getattr(pipeline, "transform_input", None) or ()
        if argument not in transformed and any(hasattr(step, "transform") for _, step in earlier):
            return True
    return False


def fold_rows(count: int) -> NDArray[np.intp]:
    """Which of `count` rows the enclosing folds have kept for training."""
    rows = np.arange(count)
    for frame in reversed(list(_frames(*_MAKERS_OF_FOLDS))):
        if frame.f_code.co_name.startswith("_fit") and "train" in frame.f_locals:
            rows = rows[frame.f_locals["train"]]
    return rows


class Renumbering(NamedTuple):
    """A caller that has replaced each label with its position among the sorted `labels`."""

    caller: str
    labels: NDArray[Any]
    #: Whether it fits in workers, from which it cannot be seen.
    is_parallel: bool


def renumbering() -> Renumbering | None:
    """The outermost caller that changed the labels. Any within it finds them numbered already."""
    found = None
    for frame in _frames("sklearn."):
        variables = frame.f_locals
        if _is_in(frame, "sklearn.multiclass"):
            # From here inwards the labels stand for two sides, and not for classes.
            break
        if frame.f_code.co_name == "cross_val_predict" and "le" in variables:
            caller, labels, n_jobs = (
                "cross_val_predict",
                variables["le"].classes_,
                variables["n_jobs"],
            )
        elif _is_in(frame, *_RENUMBERING_ENSEMBLES):
            ensemble: Any = variables.get("self", variables.get("ensemble"))
            caller, labels = type(ensemble).__name__, getattr(ensemble, "classes_", None)
            n_jobs = getattr(ensemble, "n_jobs", None)
        else:
            continue
        if isinstance(labels, np.ndarray) and labels.tolist() != list(range(len(labels))):
            found = Renumbering(caller, labels, effective_n_jobs(n_jobs) > 1)
    return found
