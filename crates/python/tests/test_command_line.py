"""The package and the program are two fronts of one library."""

import io
import json
import re
import typing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tutelage import MilClassifier, TreeDictionaryClassifier

TRAIN = "train --features X.npy --labels y.txt --model cli.model"


def predictions(done):
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def test_both_train_the_same_classifier(program, web, tmp_path):
    arrays = {"X": web.features, "y": web.queries, "text": web.captions, "T": web.target}
    done = program(f"{TRAIN} --text text.txt --target T.npy --memory 1G --json", **arrays)
    model = MilClassifier(memory="1G")
    model.fit(web.features, web.queries, privileged=web.captions, target=web.target)
    assert model.report_["classes"] == json.loads(done.stdout)["classes"]

    model.save(tmp_path / "python.model")
    table = predictions(program("predict --model python.model --features T.npy"))
    loaded = MilClassifier.load(tmp_path / "cli.model")
    assert_array_equal(loaded.predict(web.target), table.pop("label"))
    assert_array_equal(loaded.decision_function(web.target), table)


def test_both_train_the_same_dictionary(program, venues, tmp_path):
    views = " ".join(f"--view {name}={name}.npy" for name in venues.views)
    command = f"dict train {views} --labels y.txt --atoms 8 --memory 1G --model cli.model"
    program(command, y=venues.labels, **venues.views)
    model = TreeDictionaryClassifier(atoms=8, memory="1G").fit(venues.views, venues.labels)
    loaded = TreeDictionaryClassifier.load(tmp_path / "cli.model")
    assert_array_equal(loaded.predict_proba(venues.views), model.predict_proba(venues.views))

    model.save(tmp_path / "python.model")
    table = predictions(program(f"predict --model python.model {views}"))
    assert_array_equal(model.predict(venues.views), table["label"])
    with pytest.raises(ValueError, match="is for TreeDictionaryClassifier"):
        MilClassifier.load(tmp_path / "cli.model")


def test_integer_labels_are_loaded_as_integers(web, tmp_path):
    y = np.arange(len(web.features)) % 3 * 5 - 1
    MilClassifier(method="svm").fit(web.features, y).save(tmp_path / "model")
    assert_array_equal(MilClassifier.load(tmp_path / "model").classes_, [-1, 4, 9], strict=True)


def test_a_missing_file_or_folder_is_not_found(web, tmp_path):
    for estimator in MilClassifier, TreeDictionaryClassifier:
        with pytest.raises(FileNotFoundError, match="absent"):
            estimator.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        TreeDictionaryClassifier(tree=tmp_path / "absent").fit(web.features, web.queries)
    with pytest.raises(FileNotFoundError, match="absent"):
        MilClassifier(method="svm").fit(web.features, web.queries).save(tmp_path / "absent/model")


def test_a_damaged_file_is_refused(web, tmp_path):
    path = tmp_path / "model"
    MilClassifier(method="svm").fit(web.features, web.queries).save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        MilClassifier.load(path)


@pytest.mark.parametrize(
    "parameters",
    [{"c": -1}, {"positive": "funeral"}, {"positive_ratio": 2}, {"kernel": "precomputed"}],
)
def test_both_refuse_in_the_same_words(program, web, parameters):
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in parameters.items())
    done = program(f"{TRAIN} {options}", X=web.features, y=web.queries)
    message = done.stderr.splitlines()[-1].removeprefix("error: ")
    message = re.sub(r"^--(\S+)", lambda option: option[1].replace("-", "_"), message)
    with pytest.raises(ValueError, match=f"^{re.escape(message)}$"):
        MilClassifier(**parameters).fit(web.features, web.queries)


@pytest.mark.parametrize(
    ("estimator", "command"), [(MilClassifier, "train"), (TreeDictionaryClassifier, "dict train")]
)
def test_every_setting_and_choice_is_a_parameter(program, estimator, command):
    manual = " ".join(program(f"{command} -h").stdout.split())
    settings = re.search(r" Settings.*?: (.*) Common options:", manual)[1]
    hints = typing.get_type_hints(estimator.__init__)
    for option, text in re.findall(r"--([a-z0-9-]+) <(.*?)(?= --[a-z0-9-]+ <|$)", settings):
        hint = hints[option.replace("-", "_")]
        if choices := re.search(r"possible values: (.*?)]", text):
            assert set(typing.get_args(typing.get_args(hint)[0])) == set(choices[1].split(", "))
