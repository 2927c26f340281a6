"""An edit says what it did, loses no name in silence, and moves only what was asked for."""

import copy
import random

import numpy as np
import pytest

from peakmeans import PeakMeans, PeakMeansWarning
from tests.helpers import TOPICS, cluster, read_csv, run
from tests.peakmeans.steering.made_up import PARKING, WEATHER, about, assert_whole, rows_in, texts_of, write_csv

TEXTS = texts_of(400, 0) + about(PARKING, 30, beside=TOPICS[1]) + about(WEATHER, 30, beside=TOPICS[1])


@pytest.fixture
def folder(tmp_path):
    return cluster(write_csv(tmp_path / "in.csv", TEXTS), tmp_path / "out", "-k", 4, "--subtopics")


@pytest.fixture
def model():
    return PeakMeans(4, subtopics=True).fit(TEXTS)


def said(capsys, folder, *arguments, status=0):
    capsys.readouterr()
    assert run("edit", folder, *arguments) == status
    return capsys.readouterr().err


def test_the_parts_of_a_named_topic_are_numbered_with_names_that_are_free(model):
    model.rename({0: "Post", 1: "post 2"}).split("Post", TEXTS, 3)
    assert model.names_ == ["Post 1", "post 2", "", "", "Post 3", "Post 4"]


def test_a_split_passes_a_subtopics_name_to_the_one_that_takes_its_documents(folder, capsys):
    row = rows_in(folder)[400]
    old, topic = f"s{row['subtopic']}", row["cluster"]
    message = said(capsys, folder, "--name", f"{old}=Parking", "--split", topic)
    heir = rows_in(folder)[400]["subtopic"]
    assert [(one["subtopic"], one["name"]) for one in read_csv(folder / "subtopics.csv") if one["name"]] == [
        (heir, "Parking")
    ]
    assert f's{heir} is now called "Parking"' in message and "warning" not in message
    assert f"{old} ended when its topic, {topic}, was split" in said(capsys, folder, "--under", f"{old}=new", status=2)
    assert_whole(folder, TEXTS)


def test_a_name_that_no_part_can_take_over_is_reported(model):
    topic = int(model.labels_[400])
    model.merge([f"s{one['subtopic']}" for one in model.subtopics_ if one["cluster"] == topic])
    model.rename({f"s{model.subtopic_labels_[400]}": "All"})
    with pytest.warns(PeakMeansWarning, match='No cluster is called "All" any more'):
        model.split(topic, TEXTS, 4)


def test_the_name_of_a_topic_that_goes_with_its_last_subtopic_is_reported(model):
    parts = [f"s{one['subtopic']}" for one in model.subtopics_ if one["cluster"] == 3]
    with pytest.warns(PeakMeansWarning, match='"Last" any more. Cluster 3 was merged into 0'):
        model.rename({3: "Last"}).under(dict.fromkeys(parts, 0))


def test_documents_follow_a_move_to_a_subtopic_there_or_not_at_all():
    rng = random.Random(0)
    gardens = about(WEATHER, 40, beside=TOPICS[2])
    strays = [" ".join([*rng.choices(PARKING, k=6), *rng.choices(side, k=3)]) for side in [WEATHER, TOPICS[2]] * 6]
    texts = texts_of(400, 0) + gardens + about(PARKING, 15, beside=TOPICS[1]) + strays
    fitted = PeakMeans(4, subtopics=True).fit(texts)
    before, n_followers = fitted.subtopic_labels_, 0
    for target in (one["subtopic"] for one in fitted.subtopics_ if one["cluster"] != fitted.labels_[440]):
        after = PeakMeans(4, subtopics=True).fit(texts).move({440: f"s{target}"}, texts, similar=True).subtopic_labels_
        assert set(after[after != before]) == {target}
        n_followers += np.count_nonzero(after != before) - 1
    assert n_followers > 10


def test_changes_that_the_table_of_topics_does_not_show_are_said(folder, capsys):
    parts = read_csv(folder / "subtopics.csv")
    first, second, *_ = (f"s{one['subtopic']}" for one in parts if one["cluster"] == "0")
    other = next(f"s{one['subtopic']}" for one in parts if one["cluster"] == "1")
    assert f'{first} is now called "Mine"' in said(capsys, folder, "--name", f"{first}=Mine")
    assert f"{second} went from topic 0 to topic 2." in said(capsys, folder, "--under", f"{second}=2")
    message = said(capsys, folder, "--merge", f"{first},{other}")
    assert f"{other} was merged into {first}. Its documents went from topic 1 to topic 0." in message
    assert f"{second} was dropped." in said(capsys, folder, "--drop", second)


def test_renumbering_says_which_numbers_changed(folder, capsys):
    assert "New numbers: 2 is now 1, 3 is now 2" in said(capsys, folder, "--drop", 1, "--renumber")
    assert "New numbers" not in said(capsys, folder, "--renumber")


def test_a_name_that_is_another_topics_number_is_reported(folder, capsys):
    assert "Write +2 for that one" in said(capsys, folder, "--name", "1=2")
    assert "warning" not in said(capsys, folder, "--name", "1=2024", "--name", "3=3")


def test_merging_one_topic_is_refused_in_plain_words(folder, capsys):
    assert "at least two different clusters" in said(capsys, folder, "--merge", 1, status=2)


@pytest.mark.parametrize("clusters", [(1, 3), ([1, 3],), (np.array([1, 3]),), (np.int64(1), ["3"])])
def test_drop_takes_lists_too(model, clusters):
    sizes = model.sizes_
    assert model.drop(*clusters).sizes_.tolist() == [sizes[0], sizes[2]]


def test_a_move_changes_the_sizes_only_of_a_model_that_knows_its_documents(model, tmp_path):
    model.save(tmp_path / "model.npz")
    sizes, target = model.sizes_, (model.labels_[0] + 1) % 4
    for bare in (PeakMeans.load(tmp_path / "model.npz"), copy.deepcopy(model)):
        bare.move({0: target}, TEXTS[:1])
        assert bare.labels_.tolist() == [target] and np.array_equal(bare.sizes_, sizes)
    assert model.move({0: target}, TEXTS[:1]).sizes_[target] == sizes[target] + 1


def test_documents_are_moved_in_the_order_given_from_any_part_of_a_long_input(model):
    texts = TEXTS * 9 + about(PARKING, 2, seed=5)
    model.move({len(texts) - 1: 0, 3: 1, len(texts) - 2: 2}, texts)
    assert model.predict([texts[-1], texts[3], texts[-2]]).tolist() == [0, 1, 2]
