import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_transformer_get_feature_names_out,
    check_transformer_get_feature_names_out_pandas,
)

from tutelage import TreeDictionaryClassifier

RANGES = {"visual": (0, 48), "audio": range(48, 64), "text": slice(64, None)}


def dictionary(**parameters):
    return TreeDictionaryClassifier(atoms=12, iterations=3, **parameters)


def part(views, rows):
    return {name: view[rows] for name, view in views.items()}


@pytest.fixture(scope="module")
def joined(venues):
    return np.hstack(list(venues.views.values()))


@pytest.fixture(scope="module")
def model(venues):
    return dictionary(tree=venues.tree).fit(venues.views, venues.labels)


def test_views_come_in_any_form(venues, joined, model):
    expected = model.predict_proba(venues.views)
    forms = [
        (None, list(venues.views.values())),
        (RANGES, joined),
        (list(RANGES.values()), np.asfortranarray(joined)),
        (RANGES, pd.DataFrame(joined).add_prefix("x")),
        (RANGES, sparse.csr_array(joined)),
    ]
    for views, X in forms:
        other = dictionary(tree=venues.tree, views=views).fit(X, venues.labels)
        assert_allclose(other.predict_proba(X), expected, atol=1e-3)
        assert_allclose(other.predict_proba(joined), expected, atol=1e-3)


def test_a_frames_columns_are_matched_by_name(venues, joined):
    frame = pd.DataFrame(joined).add_prefix("x")
    model = dictionary(views=RANGES).fit(frame, venues.labels)
    assert_array_equal(model.transform(frame.iloc[:, ::-1]), model.transform(frame))


def test_a_tree_may_be_a_file_or_a_mapping(venues, model, tmp_path):
    (tmp_path / "tree.txt").write_text("\n".join(venues.tree))
    nested = {}
    for kind, venue in (path.split(" > ") for path in venues.tree):
        nested.setdefault(kind, []).append(venue)
    for tree in tmp_path / "tree.txt", str(tmp_path / "tree.txt"), nested:
        assert dictionary(tree=tree).fit(venues.views, venues.labels).report_ == model.report_
    assert dictionary().fit(venues.views, venues.labels).report_ != model.report_


def test_a_view_may_be_missing(venues, model):
    visual, audio, text = venues.views.values()
    codes = model.transform({"text": text, "visual": visual})
    assert not codes[:, 12:24].any()
    assert_array_equal(model.transform([visual, None, text]), codes)
    assert_array_equal(model.transform([visual, audio * np.nan, text]), codes)
    assert list(model.get_feature_names_out()[[0, 12]]) == ["visual_1", "audio_1"]


def test_a_stream_may_bring_new_classes_in_any_pieces(venues):
    first, rest = np.flatnonzero(venues.labels != "cafe"), np.flatnonzero(venues.labels == "cafe")
    whole = dictionary().partial_fit(part(venues.views, first), venues.labels[first])
    pieces = pickle.loads(pickle.dumps(whole))
    assert "cafe" not in whole.classes_

    whole.partial_fit(part(venues.views, rest), venues.labels[rest])
    for rows in np.array_split(rest, 3):
        pieces.partial_fit(part(venues.views, rows), venues.labels[rows])
    assert whole.score(part(venues.views, rest), venues.labels[rest]) > 0.5
    assert_array_equal(pieces.predict_proba(venues.views), whole.predict_proba(venues.views))


def test_an_announced_class_has_no_probability(venues):
    model = dictionary().partial_fit(venues.views, venues.labels, classes=["airport"])
    assert model.classes_[0] == "airport"
    assert not model.predict_proba(venues.views)[:, 0].any()


def test_column_ranges_fit_in_a_pipeline(venues, joined):
    pipeline = make_pipeline(StandardScaler(), dictionary(views=RANGES))
    assert (
        pipeline.fit(joined[:135], venues.labels[:135]).score(joined[135:], venues.labels[135:])
        > 0.4
    )


def test_bad_input_is_a_value_error(venues, joined, model):
    with pytest.raises(ValueError, match="ends at column 99, but X has 76"):
        dictionary(views=[(0, 99)]).fit(joined, venues.labels)
    with pytest.raises(ValueError, match=r"must be \(start, stop\)"):
        dictionary(views=[[0, 1, 2]]).fit(joined, venues.labels)
    with pytest.raises(ValueError, match="bakery"):
        dictionary(tree=["a > b"]).fit(joined, venues.labels)
    with pytest.raises(ValueError, match="found 75, expected 76"):
        model.predict(joined[:, 1:])
    with pytest.raises(ValueError, match="give None for a missing one"):
        model.predict([venues.views["visual"]])
    with pytest.raises(ValueError, match="smell"):
        model.predict({"smell": joined})


def test_a_frames_further_columns_may_hold_text(venues):
    frames = {name: pd.DataFrame(rows).add_prefix(name) for name, rows in venues.views.items()}
    model = TreeDictionaryClassifier(atoms=8).fit(frames, venues.labels)
    expected = model.predict_proba(frames)
    extended = {name: frame.assign(video="clip") for name, frame in frames.items()}
    joined = pd.concat(frames.values(), axis=1).assign(video="clip")
    for X in extended, joined:
        assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize(
    "check",
    [check_transformer_get_feature_names_out, check_transformer_get_feature_names_out_pandas],
)
def test_the_names_of_the_input_features_are_checked(check):
    check("TreeDictionaryClassifier", TreeDictionaryClassifier(atoms=4))


def test_captions_are_a_view_in_any_form(venues):
    captions = [
        None if row % 7 == 0 else f"at the {label}" for row, label in enumerate(venues.labels)
    ]
    audio, asked = venues.views["audio"], ["a cafe", "our bakery"]
    for X, new in [
        ({"audio": audio, "title": captions}, {"title": asked}),
        ([audio, pd.Series(captions)], [None, np.array(asked)]),
        ([caption or "untitled" for caption in captions], asked),
    ]:
        model = TreeDictionaryClassifier(iterations=2).fit(X, venues.labels)
        assert list(pickle.loads(pickle.dumps(model)).predict(new)) == ["cafe", "bakery"]
    with pytest.raises(ValueError, match="takes captions"):
        model.predict({"text": audio})


def test_sparse_codes_keep_to_a_branch_and_name_an_answers_atoms(venues):
    model = dictionary(tree=venues.tree, sparse_atoms=4).fit(venues.views, venues.labels)
    codes = model.transform(venues.views)
    assert (np.count_nonzero(codes, axis=1) == 3 * 4).all()
    assert_array_equal(
        codes, model.sparse_codes(venues.views, model.predict(venues.views), atoms=4)
    )
    used = model.sparse_codes(venues.views, venues.labels, atoms=4)[venues.labels == "cafe"] != 0
    assert (used == used[0]).all()

    largest = np.abs(model.sparse_codes(venues.views)).argmax(axis=1)
    assert [atoms[0] for atoms in model.explain(venues.views)] == list(
        model.get_feature_names_out()[largest]
    )
    with pytest.raises(ValueError, match="above 0"):
        model.explain(venues.views, 0)
