"""Erasing documents, and what a model's file and a folder without text may hold."""

import stat
import zipfile

import numpy as np
import pytest

import peakmeans
from local_core.text.schemes import analyzer_for
from local_core.topics.sample import POOL_SIZE, SEVERAL, with_synthetic_rows
from peakmeans import InputError, PeakMeans
from peakmeans.project.folder import Folder
from tests.helpers import TOPICS, cluster, contents, holding, labels_in, read_csv, run
from tests.peakmeans.steering.made_up import PARKING, about, assert_whole, rows_in, texts_of, write_csv

SECRET = ["Ottoline Quarrington diabetic goal striker", "Quarrington Ottoline again, diabetic, referee goal"]
TEXTS = [*texts_of(300, 0), *SECRET]
IDS = [*(f"T{at}" for at in range(300)), "PX1", "PX2"]


def source_in(tmp_path, texts=TEXTS):
    days = [f"2025-{1 + at // 60:02}-15" for at in range(len(texts))]
    regions = ["North", "South"] * 150 + ["Zanzibar"] * (len(texts) - 300)
    return write_csv(tmp_path / "in.csv", texts, id=[*IDS, *range(len(texts))][: len(texts)], date=days, region=regions)


def traces(folder, words):
    """The files that hold a word, or the hash of its term."""
    terms = analyzer_for(PeakMeans.load(folder).model_.form.terms).count_words(words).by_term()[1]
    wanted = [*(form.encode() for word in words for form in (word, word.lower())), *map(np.uint64.tobytes, terms)]
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for path in folder.rglob("*.xlsx"):
        with zipfile.ZipFile(path) as book:
            files[path] = b"".join(map(book.read, book.namelist()))
    return {path.name for path, content in files.items() if any(one in content for one in wanted)}


@pytest.mark.parametrize(
    "options", [["--subtopics", "--keep-columns"], ["--no-text"], ["--method", "dpmcskm"], ["--method", "cfsfdp"]]
)
@pytest.mark.parametrize("has_input", [True, False])
def test_no_byte_of_a_forgotten_row_is_left(tmp_path, options, has_input):
    source = source_in(tmp_path)
    folder = cluster(source, tmp_path / "out", "-k", 4, "--by", "region", *options)
    assert run("edit", folder, "--move", "PX1=1", "--name", "0=Sport") == 0
    cluster(source, folder, "-k", 4, "--by", "region", *options)
    assert run("edit", folder, "--move", "PX2=2") == 0
    before, words = labels_in(folder), ["Quarrington", "Ottoline", "diabetic", "Zanzibar", "PX1"]
    assert {"project.db", "model.npz"} <= traces(folder, words)
    if not has_input:
        source.unlink()
    assert run("forget", folder, "--id", "PX1", "PX2") == 0
    assert traces(folder, words) == set()
    assert labels_in(folder) == before[:300] and len(rows_in(folder / "earlier-1")) == 300
    assert sum(int(row["count"]) for row in read_csv(folder / "groups.csv")) == 300
    if "cfsfdp" not in options:
        assert_whole(folder, TEXTS[:300])


def test_a_term_that_one_other_document_shares_goes_too(tmp_path):
    folder = cluster(source_in(tmp_path), tmp_path / "out", "-k", 4)
    assert PeakMeans.load(folder).predict(["Quarrington"]) >= 0
    peakmeans.forget(folder, ["PX1"])
    assert PeakMeans.load(folder).predict(["Quarrington"]) == -1


@pytest.mark.parametrize("no_text", [False, True])
def test_a_topic_of_forgotten_rows_loses_its_words_but_keeps_its_number(tmp_path, no_text):
    folder = tmp_path / "out"
    peakmeans.cluster(source_in(tmp_path), 4, output=folder, no_text=no_text)
    footer = " Sent by Ottoline Quarrington, head of the parking office, who is writing in a private capacity."
    batch = write_csv(tmp_path / "old.csv", [text + footer for text in about(PARKING, 40)], date=["2024-06-01"] * 40)
    assert peakmeans.update(folder, batch).news["new"] == [4]
    batch.unlink(), (tmp_path / "in.csv").unlink()
    result = peakmeans.forget(folder, before="2025-01-01")
    assert (result.rows, result.topics[4]["size"], result.topics[4]["title"]) == ({"forgotten": 40}, 0, "")
    assert traces(folder, [*PARKING[:4], "2024-06"]) == set()
    assert all(set(topic["keywords"]) & {word for words in TOPICS for word in words} for topic in result.topics[:4])
    assert_whole(folder, TEXTS)


def test_a_footer_and_a_repeated_message_go_with_their_last_rows(tmp_path):
    footer = " Sent by Ottoline Quarrington, head of the parking office, who is writing in a private capacity."
    texts = [*TEXTS[:300], *(text + footer for text in texts_of(80, 1)), *["zeppelin hangar unavailable"] * 60]
    first = peakmeans.cluster(source_in(tmp_path, texts), output=tmp_path / "out")
    assert first.boilerplate and first.repeated
    result = peakmeans.forget(tmp_path / "out", [row["id"] for row in first.assignments[300:]])
    assert (result.boilerplate, result.repeated, result.state.model.form.boilerplate) == ([], [], None)
    assert traces(tmp_path / "out", ["Quarrington", "zeppelin"]) == set()
    assert_whole(tmp_path / "out", TEXTS[:300])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--id", "T1", "T999"], "No document has"),
        (["--before", "1/2/2025"], "no date"),
        (["--before", "2030-01-01"], "Delete that folder"),
    ],
)
def test_a_mistake_forgets_nothing(tmp_path, capsys, arguments, cause):
    folder = cluster(source_in(tmp_path), tmp_path / "out", "-k", 4)
    assert run("forget", folder, *arguments) == 2
    assert cause in capsys.readouterr().err and len(rows_in(folder)) == len(TEXTS)


def test_without_text_and_input_many_rows_are_not_forgotten_at_the_cost_of_all_words(tmp_path):
    folder = cluster(source := source_in(tmp_path), tmp_path / "out", "-k", 4, "--no-text")
    source.rename(tmp_path / "moved.csv")
    before = contents(folder)
    with pytest.raises(InputError, match="needs the text"):
        peakmeans.forget(folder, before="2025-04-01")
    assert contents(folder) == before
    assert run("forget", folder, tmp_path / "moved.csv", "--before", "2025-04-01") == 0
    assert_whole(folder, TEXTS[180:])


@pytest.mark.parametrize("options", [[], ["--no-text"]])
def test_a_models_file_holds_sums_and_no_document(tmp_path, options):
    folder = cluster(source_in(tmp_path), tmp_path / "out", "-k", 4)
    assert run("edit", folder, "--move", "PX1=1", "--similar", *options, "-o", tmp_path / "share.npz") == 0
    model = PeakMeans.load(tmp_path / "share.npz").model_
    assert model.pools.sizes.min() >= POOL_SIZE and len(model.examples.nodes) == 0
    assert model.pins.is_chosen.sum() == 1 and len(model.pins) < 30
    keys = Folder(folder).read().state.sample.block.keys
    assert not any(key.tobytes() in (tmp_path / "share.npz").read_bytes() for key in keys), "they are sums of terms"


def test_a_guides_row_that_is_a_document_stays_out_of_the_models_file(tmp_path):
    peakmeans.cluster(TEXTS, guide={"Sport": [SECRET[0], "penalty, keeper"]}, output=tmp_path)
    assert len(PeakMeans.load(tmp_path / "model.npz").model_.examples.nodes) == 1


def test_without_text_a_keyword_needs_several_texts(tmp_path):
    texts = [*TEXTS[:300], "quarrington insulin", "insulin quarrington diabetic"]
    guide = {"Hers": ["quarrington insulin"]}
    shown, hidden = (peakmeans.cluster(texts, guide=guide, no_text=hides).topics[0] for hides in (False, True))
    assert (shown["size"], "quarrington" in shown["keywords"]) == (SEVERAL - 1, True)
    assert (hidden["size"], hidden["keywords"], hidden["title"]) == (SEVERAL - 1, [], "")


@pytest.mark.parametrize("command", ["edit", "cluster"])
def test_turning_text_off_leaves_none_in_the_folder_and_loses_no_edit(tmp_path, command):
    folder = cluster(source := source_in(tmp_path), tmp_path / "out", "-k", 4, "--keep-columns")
    for name in ("First", "Second"):
        assert run("edit", folder, "--name", f"0={name}", "--move", "PX1=1", "--similar") == 0
        if name == "First":
            cluster(source, folder, "-k", 4)
    assert run(*(["edit", folder] if command == "edit" else ["cluster", source, "-o", folder]), "--no-text") == 0
    assert holding(folder, "Quarrington") == holding(folder, TEXTS[0][:30]) == set()
    places = [folder / "earlier-1", folder if command == "edit" else folder / "earlier-2"]
    assert [read_csv(place / "clusters.csv")[0]["name"] for place in places] == ["First", "Second"]
    assert len(Folder(folder).read().state.sample) == 0
    cluster_of = {row["row"]: row["cluster"] for row in rows_in(folder)}
    assert [cluster_of[row["typical_row"]] for row in read_csv(folder / "clusters.csv")] == list("0123")


def test_a_models_file_has_no_keywords_for_a_topic_of_one_document(tmp_path):
    texts = [*["parcel late", "parcel lost", "card refused", "new card refused"] * 2, "zorblax diagnosis"]
    result = peakmeans.cluster(texts, 3, output=tmp_path)
    assert "zorblax" in result.topics[-1]["keywords"]
    model = PeakMeans.load(tmp_path / "model.npz").model_
    assert "zorblax" not in str([model.tree.topics, model.sums.expressions])


def test_a_batch_is_compared_with_pools_in_their_own_form():
    state = peakmeans.cluster(TEXTS, 4).state
    real, rows = state.sample.block.counts.toarray(), np.arange(0, len(state.sample), 2)
    mixed = with_synthetic_rows(state.sample, rows, state.model.tree, state.model.vocabulary).counts.toarray()
    assert np.array_equal(mixed[1::2], real[1::2]) and (mixed[rows] != real[rows]).any(axis=1).mean() > 0.9
    assert np.allclose(mixed.sum(axis=0), real.sum(axis=0), atol=1e-3)


def test_a_loaded_model_finds_a_new_theme_and_invents_none(tmp_path):
    PeakMeans(4).fit(texts_of(600, 0)).save(tmp_path / "model.npz")
    for more, n_new in (([], 0), (about(PARKING, 60), 1)):
        model = PeakMeans.load(tmp_path / "model.npz").update(texts_of(400, 1) + more)
        assert len(model.news_["new"]) == n_new


def refitted(tmp_path, first, second):
    """A folder of the `second` rows, with the `first` ones in earlier-1."""
    folder = tmp_path / "out"
    for rows in (first, second):
        days = [f"2025-{1 + row // 50:02}-01" for row in rows]
        peakmeans.cluster(write_csv(tmp_path / "a.csv", [TEXTS[row] for row in rows], date=days), 4, output=folder)
        if rows is first:
            peakmeans.edit(folder, names={0: "Mine"})
    return folder


def test_a_row_is_found_in_earlier_results_by_its_content(tmp_path):
    folder = refitted(tmp_path, range(150), range(10, 200))
    peakmeans.forget(folder, [rows_in(folder)[5]["row"]])
    assert_whole(folder / "earlier-1", TEXTS[:15] + TEXTS[16:150])


@pytest.mark.parametrize(("first", "second", "place"), [(100, 200, "earlier-1"), (200, 100, "out")])
def test_forgetting_all_rows_of_some_results_is_refused_and_changes_none(tmp_path, first, second, place):
    before = contents(folder := refitted(tmp_path, range(first), range(second)))
    with pytest.raises(InputError, match=f"no documents in .*{place}. Delete"):
        peakmeans.forget(folder, before="2025-03-01")
    assert contents(folder) == before


def test_an_export_that_was_changed_stops_forgetting(tmp_path):
    folder = refitted(tmp_path, range(100), range(200))
    (folder / "assignments.csv").write_text("mine")
    with pytest.raises(InputError, match=r"assignments\.csv has been changed, so nothing was forgotten"):
        peakmeans.forget(folder, before="2025-02-01")


def test_a_file_of_texts_is_known_without_its_forgotten_line(tmp_path):
    result = peakmeans.cluster(source := write_csv(tmp_path / "a.csv", TEXTS[:150]), 4, output=tmp_path / "out")
    peakmeans.forget(tmp_path / "out", [result.assignments[5]["row"]])
    assert peakmeans.update(tmp_path / "out", write_csv(source, TEXTS[:5] + TEXTS[6:160])).rows["new"] == 10


def test_only_its_owner_can_read_the_store(tmp_path):
    folder = cluster(source_in(tmp_path), tmp_path / "out", "-k", 4)
    assert [stat.S_IMODE((folder / name).stat().st_mode) for name in ("private", "private/project.db")] == [
        0o700,
        0o600,
    ]
