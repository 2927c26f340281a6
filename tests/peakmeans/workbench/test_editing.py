"""Changes are saved, shown and undone, and never overwrite anyone else's."""

import re
from concurrent.futures import ThreadPoolExecutor

from peakmeans.exports.model_file import load_model
from tests.helpers import labels_in, read_csv, run
from tests.peakmeans.workbench.conftest import write_export

CHANGES = [
    {"kind": "rename", "topics": [1], "name": "Money"},
    {"kind": "move", "topics": [2], "documents": [3]},
    {"kind": "split", "topics": [0], "parts": 2},
    {"kind": "merge", "topics": [0, 4], "name": "Sport"},
    {"kind": "guide", "name": "Vaccines", "text": "疫苗\n病毒"},
    {"kind": "drop", "topics": [1]},
]


def tables(folder):
    return {
        name: (folder / name).read_bytes() for name in ("assignments.csv", "clusters.csv", "trends.csv", "report.html")
    }


def shown_labels(tab):
    return [one["topic"] for one in tab.documents(order="input")]


def test_each_change_is_shown_and_saved_and_can_be_undone_after_a_restart(open_tab, folder):
    tab, states, names = open_tab(folder), [tables(folder)], []
    for change in CHANGES:
        tab.change(**change)
        states.append(tables(folder))
        names.append(tab.names())
        assert states[-1] != states[-2]
        assert shown_labels(tab) == labels_in(folder)
        assert names[-1] == [row["name"] for row in read_csv(folder / "clusters.csv")]
    assert [len(one) for one in names] == [4, 4, 5, 4, 5, 4]
    assert (names[-2], names[-1]) == (["Sport", "Money", "", "", "Vaccines"], ["Sport", "", "", "Vaccines"])
    tab.close()
    tab = open_tab(folder)
    for way, expected in [*(("undo", state) for state in states[-2::-1]), *(("redo", state) for state in states[1:])]:
        tab.post(way)
        assert tables(folder) == expected
        assert shown_labels(tab) == labels_in(folder)
    assert "nothing to redo" in tab.post("redo", status=400)["error"]


def test_all_that_a_search_finds_can_be_moved_or_made_a_topic(tab):
    found = [one["position"] for one in tab.documents(q="疫苗 护士")]
    before, outcome = shown_labels(tab), tab.change(kind="move", topics=[0], filters={"q": "疫苗 护士"})
    assert outcome["moved"] == sum(map(int.__ne__, before, shown_labels(tab))) >= len(found) > 3
    assert {shown_labels(tab)[at] for at in found} == {0}
    assert [(one["topic"], before[one["position"]] != 0) for one in tab.documents(moved=1)] == [(0, True)] * outcome[
        "moved"
    ]
    tab.change(kind="guide", name="Airships", filters={"q": "zeppelin"})
    assert [one["topic"] for one in tab.documents(q="zeppelin")] == [tab.names().index("Airships")]


def test_an_address_follows_its_topic_through_a_merge(tab):
    tab.change(kind="merge", topics=[0, 1])
    tab.change(kind="drop", topics=[1])
    assert [tab.get("follow", since=0, topic=topic)["topic"] for topic in range(4)] == [0, 0, -1, 1]


def test_of_two_tabs_only_one_changes_a_version(tab, folder):
    def rename(name):
        fields = {"kind": "rename", "topics": [0], "name": name}
        return tab.client.application.test_client().post(f"{tab.root}/api/change?version=0", json=fields).status_code

    with ThreadPoolExecutor() as pool:
        outcomes = dict(zip(pool.map(rename, "AB"), "AB", strict=True))
    assert outcomes.keys() == {200, 409}
    tab.post("undo", version=0, status=409)
    assert load_model(folder).topics.names[0] == outcomes[200]


def test_an_edit_on_the_command_line_stands(tab, folder, export):
    tab.change(kind="rename", topics=[0], name="Mine")
    assert run("edit", folder, export, "-o", folder, "--name", "1=Theirs") == 0
    tab.change(kind="rename", topics=[1], name="Late", status=409)
    assert tab.names()[:2] == load_model(folder).topics.names[:2] == ["Mine", "Theirs"]
    assert tab.get("status")["undo"] is None


def test_a_file_that_the_user_changed_stops_the_saving_but_loses_no_change(open_tab, folder):
    tab = open_tab(folder)
    (folder / "clusters.csv").write_text("my notes")
    tab.change(kind="rename", topics=[0], name="Kept")
    assert re.search(r"clusters\.csv has been changed.* delete it\.$", tab.get("status")["saveError"])
    assert tab.names()[0] == "Kept"
    tab.close()
    assert (folder / "clusters.csv").rename(folder / "notes.csv").read_text() == "my notes"
    open_tab(folder).close()
    assert read_csv(folder / "clusters.csv")[0]["name"] == "Kept"


def test_an_unsaved_change_gives_way_to_another_program_and_says_so(tab, folder, export):
    (folder / "clusters.csv").write_text("my notes")
    tab.change(kind="rename", topics=[0], name="Mine")
    (folder / "clusters.csv").unlink()
    assert run("edit", folder, export, "-o", folder, "--name", "1=Theirs") == 0
    tab.post("save", status=400)
    assert tab.get("status")["lostChanges"] == 1
    assert tab.names()[:2] == load_model(folder).topics.names[:2] == ["", "Theirs"]


def test_a_batch_is_added_searched_undone_and_redone(open_tab, folder, tmp_path, home):
    tab, batch = open_tab(folder), write_export(tmp_path / "batch.csv", 80, seed=1, year=2026)
    tab.change(kind="rename", topics=[0], name="Sport")
    before = tables(folder)
    assert tab.upload(batch, name="..\\../十月.csv")["added"] == 80
    after = tables(folder)
    assert tab.upload(batch, name="十月.csv")["added"] == 0
    assert [path.name for path in home.rglob("十月.csv")] == ["十月.csv"]
    batch.unlink()
    tab.close()
    tab = open_tab(folder)
    assert [one["row"] for one in tab.documents(q="zeppelin", order="input")] == ["tickets.csv:5", "十月.csv:5"]
    assert tab.get("documents", **{"from": "2026-01-01"})["total"] == 78
    tab.post("undo")
    assert (tables(folder), tab.get("documents")["total"]) == (before, 240)
    tab.post("undo")
    tab.post("redo")
    tab.post("redo")
    assert (tables(folder), tab.get("documents")["total"], tab.names()[0]) == (after, 320, "Sport")
    findings = tab.get("overview")["content"]["findings"]
    tab.change(kind="merge", topics=[0, 1])
    tab.post("undo")
    assert tab.get("overview")["content"]["findings"] == findings
    assert "batch" in [finding["kind"] for finding in findings]


def test_a_batch_that_cannot_be_read_changes_nothing_and_is_not_kept(tab, folder, tmp_path, home):
    before, path = tables(folder), tmp_path / "broken.xlsx"
    path.write_bytes(b"PK\3\4 cut short")
    assert "broken.xlsx" in tab.upload(path, status=400)["error"]
    assert (tables(folder), list(home.rglob("broken.xlsx")), tab.get("status")["undo"]) == (before, [], None)


def test_a_bad_change_is_refused_and_changes_nothing(tab, folder):
    before = tables(folder)
    for change in [
        {"kind": "paint"},
        {"kind": "rename", "topics": [4], "name": "x"},
        {"kind": "rename", "topics": [-1], "name": "x"},
        {"kind": "rename", "topics": [0], "name": "x" * 201},
        {"kind": "rename", "topics": "0", "name": "x"},
        {"kind": "merge", "topics": [1, 1]},
        {"kind": "split", "topics": [0], "parts": 1},
        {"kind": "split", "topics": [0], "parts": 10**6},
        {"kind": "drop", "topics": [0, 1, 2, 3]},
        {"kind": "move", "topics": [0], "documents": [240]},
        {"kind": "move", "topics": [0], "filters": {"q": "absent"}},
        {"kind": "guide", "name": " ", "text": "goal"},
    ]:
        assert tab.change(**change, status=400)["error"]
    assert (tables(folder), tab.get("status")["version"]) == (before, 0)
