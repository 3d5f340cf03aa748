import json
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from tutelage import (
    MediaEncoder,
    MediaWarning,
    MilClassifier,
    TreeDictionaryClassifier,
    extract,
    fit_media,
)


@pytest.fixture
def searches(program, tmp_path, monkeypatch):
    """The example's pictures, and the options for its tiny encoders."""
    assert program("example . --media").returncode == 0
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUTELAGE_CACHE", str(tmp_path / "cache"))
    encoders = tmp_path / "encoders"
    return {"encoder": encoders / "siglip", "text_encoder": encoders / "bert"}


def test_extract_gives_what_the_program_writes(searches, program, tmp_path):
    (tmp_path / "searches/warm/red/empty.png").touch()
    with pytest.warns(MediaWarning, match="empty.png: it is empty"):
        found = extract("searches", cache="own", **searches)
    options = "--encoder encoders/siglip --text-encoder encoders/bert"
    report = json.loads(program(f"extract --media searches --output out --json {options}").stdout)
    assert found.skipped == report["skipped"]
    assert found.recipe == report["media"]
    assert list(found.views) == ["picture", "text"]
    for view, rows in found.views.items():
        assert_array_equal(rows, np.load(f"out/{view}.npy"))
    assert set(found.labels) == {"red", "yellow", "blue"}
    with pytest.raises(TypeError, match="frame"):
        extract("searches", frame=2)


@pytest.mark.parametrize("estimator", [MilClassifier(), TreeDictionaryClassifier(atoms=4)])
def test_a_model_knows_its_encoders_in_python_and_the_program(searches, program, estimator):
    fit_media(clone(estimator), "searches", **searches).save("a.model")
    model = type(estimator).load("a.model")
    new = extract("home", model=model)
    rows = new.features if isinstance(model, MilClassifier) else new.views
    assert list(model.predict(rows)) == new.labels
    assert (
        json.loads(program("predict --model a.model --media home --json").stdout)["labels"]
        == new.labels
    )
    with pytest.raises(ValueError, match="weights differ"):
        extract("home", model=model, encoder="encoders/dinov2")


def test_the_transformer_starts_a_pipeline_and_keeps_rows_in_place(searches, tmp_path):
    found = extract("searches", views=["picture"], **searches)
    pipeline = make_pipeline(MediaEncoder(encoder=searches["encoder"]), MilClassifier(method="svm"))
    pipeline = pickle.loads(pickle.dumps(clone(pipeline).fit(found.paths, found.labels)))
    home = extract("home", **searches)
    assert list(pipeline.predict(np.array(home.paths)[:, None])) == home.labels

    with pytest.warns(MediaWarning, match="gone.png"):
        rows = pipeline[0].transform(["gone.png", found.paths[0]])
    assert np.isnan(rows[0]).all()
    assert_array_equal(rows[1], found.features[0])
    texts = MediaEncoder("text", encoder=searches["text_encoder"]).transform(["a kite", None])
    assert_allclose(np.linalg.norm(texts, axis=1), [1, np.nan], rtol=1e-5)


@pytest.mark.filterwarnings("ignore::tutelage.MediaWarning")
def test_a_cluster_gives_the_features_of_one_process(searches, tmp_path, cluster):
    # The first worker's files have no captions, and the last file is broken.
    paths = [*sorted(tmp_path.glob("home/*/*")), *sorted(tmp_path.glob("searches/*/red/*.png"))[:3]]
    paths.append(tmp_path / "gone.png")
    alone = extract(paths, cache=tmp_path / "one", **searches)
    with joblib.parallel_config(backend="dask"):
        spread = extract(paths, cache=tmp_path / "many", **searches)
        rows = MediaEncoder(encoder=searches["encoder"], cache=tmp_path / "more").transform(paths)
    assert (spread.paths, spread.skipped, spread.recipe) == (
        alone.paths,
        alone.skipped,
        alone.recipe,
    )
    assert_array_equal(spread.views["picture"], alone.views["picture"])
    assert_array_equal(spread.views["text"], alone.views["text"])
    assert_array_equal(rows[:-1], alone.features)
    done = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(count > 0 for count in done.values())
