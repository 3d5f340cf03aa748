"""scikit-learn estimators that learn from cheap, often wrong labels."""

from . import datasets
from ._dictionary import TreeDictionaryClassifier
from ._held_out import cross_validate
from ._media import Extraction, MediaEncoder, MediaWarning, extract, fit_media
from ._mil import MilClassifier, compare
from ._native import VERSION as __version__
from ._numerics import QpSolution, kernel_mean_matching, mmd, solve_qp
from ._training import Target

__all__ = [
    "Extraction",
    "MediaEncoder",
    "MediaWarning",
    "MilClassifier",
    "QpSolution",
    "Target",
    "TreeDictionaryClassifier",
    "__version__",
    "compare",
    "cross_validate",
    "datasets",
    "extract",
    "fit_media",
    "kernel_mean_matching",
    "mmd",
    "solve_qp",
]
