"""Features from videos, pictures, sounds and captions."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from . import _native
from ._dictionary import TreeDictionaryClassifier
from ._inputs import count_threads
from ._mil import MilClassifier

Path: TypeAlias = str | PathLike[str]
#: A folder, a table or one file, as `--media` takes them, or any number of files.
Media: TypeAlias = Path | Iterable[Path]
View: TypeAlias = Literal["picture", "sound", "text"]
Vectors: TypeAlias = NDArray[np.float32]
Estimator = TypeVar("Estimator", bound=MilClassifier | TreeDictionaryClassifier)

_VIEWS: tuple[View, ...] = ("picture", "sound", "text")
#: The most files in a worker's task. Each task loads the encoders anew.
_FILES_A_TASK = 64


class MediaOptions(TypedDict, total=False):
    """The options of the command line, with the same defaults."""

    encoder: Path | None
    sound_encoder: Path | None
    text_encoder: Path | None
    frames: int | None
    segment: float | None
    cache: Path | None


class MediaWarning(UserWarning):
    """A file was skipped, or could be used only in part."""


@dataclass(frozen=True)
class Extraction:
    """The features of files, and what is known of each row.

    Attributes
    ----------
    views : those of "picture", "sound" and "text" that exist. A missing row is NaN.
    files : the place of each row's file in the input. Segments of one file share it.
    paths, labels, captions, groups, lineages : what the folder or table says of that file.
    spans : each row's start and end in seconds, if files were segmented.
    skipped : the "path" and the "reason" of each file that gave no row.
    recipe : the encoders' exact weights, and how frames were taken.
    """

    views: dict[str, Vectors]
    files: NDArray[np.intp]
    paths: list[str]
    labels: list[str | None]
    captions: list[str]
    groups: list[str | None]
    lineages: list[list[str]]
    spans: NDArray[np.float64] | None
    skipped: list[dict[str, str]]
    recipe: dict[str, Any]

    @property
    def features(self) -> Vectors:
        """What a classifier goes by: the picture, or else the sound."""
        if not self.views:
            first = "".join(". {path}: {reason}".format_map(file) for file in self.skipped[:1])
            raise ValueError(f"none of the files can be used{first}")
        return next(iter(self.views.values()))


def extract(
    media: Media,
    *,
    views: Sequence[View] | None = None,
    model: MilClassifier | TreeDictionaryClassifier | None = None,
    n_jobs: int | None = None,
    **options: Unpack[MediaOptions],
) -> Extraction:
    """The features of videos, pictures and sounds. Broken files are skipped, with a warning.

    Parameters
    ----------
    views : those to compute. By default, all that the files have or that `model` reads.
    model : one that was trained on media. Its encoders and frames are used.
    n_jobs : the threads. Under `joblib.parallel_config(backend="dask")`, the files are spread
        over the cluster instead, whose workers must find them at the same paths.
    """
    recipe = None if model is None else model._fitted().recipe()
    if model is not None and recipe is None:
        raise ValueError("the model was trained on arrays, so it has no encoder for media")
    views = views or (list(recipe["encoders"]) if recipe else _VIEWS)
    return _extract(_list(media), views, _request(options, recipe), n_jobs)


def fit_media(
    estimator: Estimator,
    media: Path,
    *,
    target: Media | None = None,
    **options: Unpack[MediaOptions],
) -> Estimator:
    """Fit on a folder or a table, as `--media` does. The model then knows its encoders."""
    files, request, n_jobs = _list(media), _request(options), estimator.n_jobs
    _warn(f"skipped {file['name']}: it has no label" for file in files if file["label"] is None)
    files = [file for file in files if file["label"] is not None]
    if isinstance(estimator, MilClassifier):
        found = _extract(files, ["picture"], request, n_jobs, fallback="sound")
        _fit_classifier(estimator, found, target, _request(options, found.recipe))
    elif target is None:
        found = _extract(files, _VIEWS, request, n_jobs)
        _fit_dictionary(estimator, found)
    else:
        raise ValueError("a dictionary takes no target")
    estimator._fitted().set_recipe(found.recipe)
    return estimator


def _fit_classifier(
    classifier: MilClassifier, found: Extraction, target: Media | None, request: dict[str, Any]
) -> None:
    features, views, more = found.features, list(found.views), dict[str, Any]()
    if target is not None:
        more["target"] = _extract(_list(target), views, request, classifier.n_jobs).features
    if found.spans is not None:
        more["bags"] = found.files
    if any(found.groups):
        pairs = zip(found.groups, found.paths, strict=True)
        more["groups"] = [f"group {group}" if group else f"file {path}" for group, path in pairs]
    if any(found.captions):
        more["privileged"] = found.captions
    classes = sorted({label for label in found.labels if label} - {classifier.background})
    evidence = _likenesses(found, classes, request, count_threads(classifier.n_jobs))
    classifier.fit(features, np.array(found.labels), evidence=evidence, **more)


@dataclass
class _Scores:
    """A matrix whose columns are labels, as a data frame's would be."""

    values: Vectors
    columns: list[str]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)


def _likenesses(
    found: Extraction, classes: list[str], request: dict[str, Any], threads: int
) -> dict[str, _Scores]:
    """How like the classes' names the pictures and captions are, where an encoder can tell."""
    captions = _native.embed_texts(found.captions, None, request, threads)
    sources = [("pictures", "picture", found.views.get("picture")), ("captions", "text", captions)]
    return {
        title: _Scores(rows @ names.T, classes)
        for title, view, rows in sources
        if rows is not None
        and (names := _native.embed_texts(classes, view, request, threads)) is not None
    }


def _fit_dictionary(dictionary: TreeDictionaryClassifier, found: Extraction) -> None:
    given = dictionary.tree
    if given is None and any(len(lineage) > 1 for lineage in found.lineages):
        dictionary.tree = sorted({" > ".join(lineage) for lineage in found.lineages})
    try:
        dictionary.fit(found.views or found.features, np.array(found.labels))
    finally:
        dictionary.tree = given


class MediaEncoder(TransformerMixin, BaseEstimator):
    """Turns paths, or texts, into one view's features, as the first step of a pipeline.

    A file that is broken or lacks the view gives a row of NaN and a warning. `fit` learns nothing
    from the data, but holds the transformer to the encoder's present weights.

    Parameters
    ----------
    view : "picture" or "sound" of each file, or "text" for the embeddings of strings.
    encoder : a Hugging Face name, or a folder. By default, that of the command line.
    frames, cache, n_jobs : as for `extract`.
    """

    def __init__(
        self,
        view: View = "picture",
        *,
        encoder: Path | None = None,
        frames: int | None = None,
        cache: Path | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.view = view
        self.encoder = encoder
        self.frames = frames
        self.cache = cache
        self.n_jobs = n_jobs

    def fit(self, X: object = None, y: object = None) -> Self:
        """Fetch the encoder, and record its weights in `recipe_`."""
        self.recipe_ = _native.pin(self.view, self._request(None))
        return self

    def transform(self, X: Iterable[Path]) -> Vectors:
        """A row for each path or text in `X`, which is a list or a single column."""
        column = np.asarray(X if hasattr(X, "shape") else list(X), dtype=object)
        if isinstance(X, str) or column.size != len(column):
            raise ValueError("X must be a list or a single column of paths or texts")
        inputs, request = column.ravel().tolist(), self._request(getattr(self, "recipe_", None))
        if self.view == "text":
            texts = [text if isinstance(text, str) else "" for text in inputs]
            vectors = _native.embed_texts(texts, None, request, count_threads(self.n_jobs))
            if vectors is None:
                raise ValueError("all the texts are blank")
            return vectors
        found = _extract(_list(inputs), [self.view], request, self.n_jobs)
        rows = np.full((len(inputs), found.features.shape[1]), np.nan, np.float32)
        rows[found.files] = found.features
        return rows

    def _request(self, recipe: dict[str, Any] | None) -> dict[str, Any]:
        encoder = "encoder" if self.view == "picture" else f"{self.view}_encoder"
        return _request({encoder: self.encoder, "frames": self.frames, "cache": self.cache}, recipe)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags


def _request(options: Mapping[str, object], recipe: dict[str, Any] | None = None) -> dict[str, Any]:
    known = dict.fromkeys(MediaOptions.__annotations__)
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"there is no option {unknown[0]!r}; there are {', '.join(known)}")
    return {**known, **options, "recipe": recipe}


def _list(media: Media) -> list[dict[str, Any]]:
    files, remarks = _native.list_media(media if isinstance(media, str | PathLike) else list(media))
    _warn(remarks)
    # A worker may have another working directory.
    return [file | {"path": file["path"].absolute()} for file in files]


def _warn(remarks: Iterable[str]) -> None:
    if text := "\n".join(remarks):
        warnings.warn(text, MediaWarning, stacklevel=4)


def _extract(
    files: list[dict[str, Any]],
    views: Sequence[str],
    request: dict[str, Any],
    n_jobs: int | None,
    fallback: View | None = None,
) -> Extraction:
    """Extract `views`, or else `fallback` if no file has them."""
    batches = _spread(files, views, request, n_jobs)
    if fallback and not any(batch["rows"] for batch in batches.values()):
        batches = _spread(files, [fallback], request, n_jobs)
    places = [start + row for start, batch in batches.items() for row in batch["rows"]]
    skipped = [
        {"path": files[start + place]["name"], "reason": reason}
        for start, batch in batches.items()
        for place, reason in batch["skipped"]
    ]
    remarks = [remark for batch in batches.values() for remark in batch["warnings"]]
    _warn(["skipped {path}: {reason}".format_map(file) for file in skipped] + remarks)
    recipe = _common_recipe([batch["recipe"] for batch in batches.values()])
    spans = np.reshape([span for batch in batches.values() for span in batch["spans"]], (-1, 2))
    stacked = {view: _stack(view, list(batches.values())) for view in _VIEWS}
    return Extraction(
        views={view: rows for view, rows in stacked.items() if rows is not None},
        files=np.array(places, np.intp),
        paths=[files[place]["name"] for place in places],
        labels=[files[place]["label"] for place in places],
        captions=[files[place]["caption"] for place in places],
        groups=[files[place]["group"] for place in places],
        lineages=[files[place]["lineage"] for place in places],
        spans=None if recipe["segment"] is None else spans,
        skipped=skipped,
        recipe=recipe,
    )


def _spread(
    files: list[dict[str, Any]], views: Sequence[str], request: dict[str, Any], n_jobs: int | None
) -> dict[int, dict[str, Any]]:
    """The features of consecutive batches of the files, by the place of each batch's first."""
    backend = get_active_backend()[0]
    # On one machine our own threads are best, since they share one copy of the weights.
    if isinstance(backend, LokyBackend) or getattr(backend, "uses_threads", False) or not files:
        return {0: _native.extract(files, views, request, count_threads(n_jobs))}
    size = min(_FILES_A_TASK, -(-len(files) // effective_n_jobs(n_jobs or -1)))
    starts = range(0, len(files), size)
    tasks = (delayed(_work)(files[start : start + size], views, request) for start in starts)
    return dict(zip(starts, Parallel(n_jobs or -1, batch_size=1)(tasks), strict=True))


def _work(files: list[dict[str, Any]], views: Sequence[str], request: dict[str, Any]) -> Any:
    """A task, which has one of its worker's threads."""
    return _native.extract(files, views, request, 1)


def _stack(view: str, batches: list[dict[str, Any]]) -> Vectors | None:
    found = [batch["views"].get(view) for batch in batches]
    width = next((rows.shape[1] for rows in found if rows is not None), None)
    if width is None:
        return None
    blanks = (np.full((len(batch["rows"]), width), np.nan, np.float32) for batch in batches)
    return np.vstack([b if rows is None else rows for rows, b in zip(found, blanks, strict=True)])


def _common_recipe(recipes: list[dict[str, Any]]) -> dict[str, Any]:
    encoders: dict[str, dict[str, str]] = {}
    for recipe in recipes:
        for view, encoder in recipe["encoders"].items():
            if encoders.setdefault(view, encoder)["digest"] != encoder["digest"]:
                raise ValueError(f"the workers have different weights for {encoder['name']}")
    return recipes[0] | {"encoders": encoders}
