"""Seeded synthetic data of the kinds that `tutelage example` writes."""

import numpy as np
from sklearn.utils import Bunch

from . import _native

__all__ = ["make_venues", "make_web_search"]


def make_web_search(per_event: int = 100, columns: int = 20, random_state: int = 0) -> Bunch:
    """Simulated results of searching the web for four events, a third of which show another.

    Each result has `features`, the query that found it in `queries`, its real event in `truth`,
    one of `captions`, and a numeric `privileged` view. Home videos, whose features are shifted,
    are in `target`, and in `test_features` with their `test_labels`.
    """
    fields = _native.web_search(per_event, columns, random_state)
    return Bunch(**{name: np.asarray(values) for name, values in fields.items()})


def make_venues(rows: int = 450, random_state: int = 0) -> Bunch:
    """Simulated short videos from nine venues: three `views` by name, `labels` and a `tree`."""
    views, labels, tree = _native.venues(rows, random_state)
    return Bunch(views=views, labels=np.asarray(labels), tree=tree)
