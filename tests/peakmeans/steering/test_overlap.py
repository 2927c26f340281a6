"""Which rows of a batch are new."""

import datetime
import shutil

import numpy as np
import pytest

import peakmeans
from local_core.data.documents import DATE, ID, TEXT
from local_core.topics.identity import Marks, find_overlap
from peakmeans import InputError, PeakMeansWarning
from tests.helpers import contents, labels_in, run
from tests.peakmeans.steering.made_up import assert_whole, rows_in, texts_of, write_csv

TEXTS = texts_of(260, 0)
START = datetime.datetime(2025, 1, 1, 20, tzinfo=datetime.UTC)


def export(path, rows, columns, hours=0, texts=TEXTS, **more):
    zone = datetime.timezone(datetime.timedelta(hours=hours))
    cells = {
        "Ticket ID": [f"T{row}" for row in rows],
        "created": [(START + datetime.timedelta(hours=7 * row)).astimezone(zone).isoformat() for row in rows],
        "site": ["NS"[row % 2] for row in rows],
    }
    return write_csv(path, [texts[row] for row in rows], **{name: cells[name] for name in columns} | more)


def made(tmp_path, columns, rows=range(200), **more):
    peakmeans.cluster(export(tmp_path / "a.csv", rows, columns, **more), 4, output=tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("columns", [["Ticket ID", "created"], ["Ticket ID"], ["created"], ["created", "site"]])
@pytest.mark.parametrize(("start", "hours"), [(199, 0), (0, 8), (150, -5), (200, 0)])
def test_an_overlap_of_any_size_and_in_any_time_zone_is_passed_over(tmp_path, columns, start, hours):
    folder = made(tmp_path, columns)
    result = peakmeans.update(folder, export(tmp_path / "b.csv", range(start, 260), columns, hours))
    assert result.rows == {"new": 60, "changed": 0, "known": 200 - start, "replaced": 0}
    assert_whole(folder, TEXTS)


def test_equal_rows_with_other_ids_are_other_documents(tmp_path):
    folder = made(tmp_path, ["Ticket ID", "created"])
    twins = export(tmp_path / "b.csv", range(200), ["created"], **{"Ticket ID": [f"S{row}" for row in range(200)]})
    with pytest.warns(PeakMeansWarning, match="another id"):
        assert peakmeans.update(folder, twins).rows["new"] == 200


@pytest.mark.parametrize("columns", [["Ticket ID", "created"], ["Ticket ID"]])
@pytest.mark.parametrize("rows", [[0], [7, 8, 9], range(210)])
def test_a_known_id_with_another_text_replaces_its_row_and_keeps_its_correction(tmp_path, columns, rows):
    folder, edited = made(tmp_path, columns), [text + " still waiting" * (at < 10) for at, text in enumerate(TEXTS)]
    target = (labels_in(folder)[rows[0]] + 1) % 4
    peakmeans.edit(folder, moves={f"T{rows[0]}": target})
    result = peakmeans.update(folder, export(tmp_path / "b.csv", rows, columns, texts=edited))
    found = {row["id"]: row for row in result.assignments}
    assert (result.rows["changed"], len(result.assignments)) == (min(len(rows), 10), max(len(rows), 200))
    assert found[f"T{rows[0]}"]["preview"].endswith("still waiting") and found[f"T{rows[0]}"]["cluster"] == target


def test_a_known_id_with_another_value_replaces_its_row(tmp_path):
    peakmeans.cluster(
        export(tmp_path / "a.csv", range(200), ["Ticket ID", "site"]), 4, output=tmp_path / "out", by="site"
    )
    result = peakmeans.update(tmp_path / "out", export(tmp_path / "b.csv", [4], ["Ticket ID"], site=["S"]))
    assert [sum(row["count"] for row in result.groups if row["value"] == site) for site in "NS"] == [99, 101]


@pytest.mark.parametrize("columns", [["created"], []])
def test_ids_that_start_again_replace_nothing(tmp_path, columns):
    folder = made(tmp_path, columns, id=range(1, 201))
    second = export(tmp_path / "b.csv", range(200, 230), columns, id=range(1, 31))
    with pytest.warns(PeakMeansWarning, match="start again"):
        assert peakmeans.update(folder, second).rows["new"] == 30
    assert peakmeans.update(folder, second) is None
    for end in (231, 260):
        with pytest.warns(PeakMeansWarning, match="start again"):
            peakmeans.update(folder, export(second, range(200, end), columns, id=range(1, end - 199)))
    assert_whole(folder, TEXTS)


def test_an_id_is_the_same_when_it_is_saved_as_a_decimal(tmp_path):
    folder = made(tmp_path, [], id=range(200))
    batch = export(tmp_path / "b.csv", range(150, 260), [], id=[f"{row}.0" for row in range(150, 260)])
    assert peakmeans.update(folder, batch).rows == {"new": 60, "changed": 0, "known": 50, "replaced": 0}
    assert peakmeans.forget(folder, ["7.0", 250]).rows["forgotten"] == 2


def test_copies_are_counted(tmp_path):
    folder = made(tmp_path, ["created"], [*range(200), 5, 5])
    assert peakmeans.update(folder, export(tmp_path / "b.csv", [5] * 5, ["created"])).rows["new"] == 2


@pytest.mark.filterwarnings("ignore:.*have the text of an earlier row")
@pytest.mark.parametrize(
    ("rows", "n_new"), [(range(260), 60), ([*range(200, 260), *range(200)], 60), (range(150, 260), 110), ([3], 1)]
)
def test_text_alone_is_known_only_as_a_whole_earlier_file(tmp_path, rows, n_new):
    assert peakmeans.update(made(tmp_path, []), export(tmp_path / "b.csv", rows, [])).rows["new"] == n_new


@pytest.mark.parametrize("column", [ID, DATE, None])
def test_identity_is_the_same_past_a_million_rows(column):
    def marks(n_rows):
        rows, zeros = np.arange(1, n_rows + 1, dtype=np.uint64), np.zeros(n_rows, np.uint64)
        cells = {TEXT: rows % 1000 + 1} | ({column: rows} if column else {})
        return Marks(rows, zeros, rows, *[zeros] * 6, cells)

    earlier = marks(1_000_100)
    overlap = find_overlap(marks(1_000_150), {1: earlier}, earlier.file_digests(), restarted=())
    assert np.flatnonzero(~overlap.is_known).tolist() == list(range(1_000_100, 1_000_150))


def test_a_batch_without_one_of_the_text_columns_changes_nothing(tmp_path, capsys):
    source, folder = write_csv(tmp_path / "a.csv", TEXTS[:200], subject=TEXTS[60:]), tmp_path / "out"
    peakmeans.cluster(source, 4, text_column=["subject", "text"], output=folder)
    before = contents(folder)
    (tmp_path / "c.csv").write_text("name,remark\nAnn,the parcel came far too late\n")
    assert (
        run("update", folder, write_csv(tmp_path / "b.csv", TEXTS[200:]))
        == run("update", folder, tmp_path / "c.csv")
        == 2
    )
    assert '"subject"' in capsys.readouterr().err and contents(folder) == before


def test_a_replacement_takes_the_place_of_the_latest_batch_from_its_path(tmp_path):
    folder = made(tmp_path, ["created"])
    peakmeans.update(folder, export(tmp_path / "night.csv", range(200, 240), ["created"]))
    before = rows_in(folder)
    result = peakmeans.update(folder, export(tmp_path / "night.csv", range(210, 260), ["created"]), replace=True)
    assert result.rows == {"new": 50, "changed": 0, "known": 0, "replaced": 40}
    assert [row["cluster"] for row in rows_in(folder)[:230]] == [row["cluster"] for row in before[:200] + before[210:]]
    assert_whole(folder, TEXTS[:200] + TEXTS[210:])
    assert (
        peakmeans.update(folder, export(tmp_path / "a.csv", range(150), ["created"]), replace=True).rows["replaced"]
        == 200
    )
    assert_whole(folder, TEXTS[210:] + TEXTS[:150])


@pytest.mark.parametrize("columns", [["Ticket ID"], ["created"], []])
def test_a_replacement_reaches_every_row_of_an_export_that_has_grown(tmp_path, columns):
    folder = made(tmp_path, columns)
    peakmeans.update(folder, export(tmp_path / "a.csv", range(260), columns))
    peakmeans.update(folder, export(tmp_path / "a.csv", range(1, 260), columns), replace=True)
    assert_whole(folder, TEXTS[1:])


def test_a_replacement_leaves_the_rows_that_a_moving_window_has_passed(tmp_path):
    folder = made(tmp_path, ["created"])
    peakmeans.update(folder, export(tmp_path / "a.csv", range(150, 260), ["created"]))
    peakmeans.update(folder, export(tmp_path / "a.csv", range(160, 260), ["created"]), replace=True)
    assert_whole(folder, TEXTS[:150] + TEXTS[160:])


@pytest.mark.parametrize("columns", [["Ticket ID"], ["created"]])
def test_a_row_of_two_inputs_stays_until_both_are_replaced_without_it(tmp_path, columns):
    folder = made(tmp_path, columns)
    peakmeans.update(folder, export(tmp_path / "b.csv", range(150, 260), columns))
    peakmeans.update(folder, export(tmp_path / "a.csv", range(170), columns), replace=True)
    assert_whole(folder, TEXTS[150:] + TEXTS[:150])
    peakmeans.update(folder, export(tmp_path / "b.csv", range(200, 260), columns), replace=True)
    assert_whole(folder, TEXTS[150:170] + TEXTS[:150] + TEXTS[200:])


def test_a_replacement_finds_an_input_that_has_moved_with_the_folder(tmp_path):
    (tmp_path / "old").mkdir()
    made(tmp_path / "old", ["created"])
    place = (tmp_path / "old").rename(tmp_path / "new")
    peakmeans.update(place / "out", export(place / "a.csv", range(1, 200), ["created"]), replace=True)
    assert_whole(place / "out", TEXTS[1:200])


def test_files_of_one_batch_may_overlap_if_they_have_ids(tmp_path):
    files = [export(tmp_path / f"{end}.csv", range(end - 70, end), ["Ticket ID"]) for end in (240, 260)]
    result = peakmeans.update(made(tmp_path, ["Ticket ID"]), files)
    assert sorted(row["id"] for row in result.assignments) == sorted(f"T{row}" for row in range(260))


def test_a_few_corrections_are_not_taken_for_ids_that_start_again(tmp_path):
    folder, edited = made(tmp_path, ["Ticket ID"]), [f"{text} again" for text in TEXTS]
    assert peakmeans.update(folder, export(tmp_path / "b.csv", [0, 7], ["Ticket ID"], texts=edited)).rows["new"] == 0
    folder = made(tmp_path, ["Ticket ID", "created"])
    batch = export(tmp_path / "b.csv", range(199, 260), ["Ticket ID"], texts=edited, created=["2026-01-01"] * 61)
    assert peakmeans.update(folder, batch).rows["changed"] == 1


def test_ids_decide_again_after_a_batch_in_which_they_did_not(tmp_path):
    folder, edited = made(tmp_path, ["Ticket ID", "created"]), [f"{text} again" for text in TEXTS]
    batch = export(tmp_path / "b.csv", range(20), ["Ticket ID"], texts=edited, created=["2026-01-01"] * 20)
    with pytest.warns(PeakMeansWarning, match="start again"):
        peakmeans.update(folder, batch)
    result = peakmeans.update(folder, export(tmp_path / "c.csv", [50, 51], ["Ticket ID", "created"], texts=edited))
    assert (result.rows["new"], result.rows["changed"]) == (0, 2)


def test_a_corrected_row_is_described_once(tmp_path):
    folder = made(tmp_path, ["Ticket ID", "created"])
    edited = [f"{text} {text.split()[0]}" for text in TEXTS]
    result = peakmeans.update(folder, export(tmp_path / "b.csv", range(100), ["Ticket ID", "created"], texts=edited))
    assert result.state.model.topics.distinct.sum() == result.state.counts["distinct"] == 200


def test_an_overlap_with_one_changed_column_is_pointed_out(tmp_path):
    folder = made(tmp_path, ["created"], likes=[0] * 200)
    with pytest.warns(PeakMeansWarning, match='20 rows have the text of an earlier row but another "likes"'):
        peakmeans.update(folder, export(tmp_path / "b.csv", range(180, 260), ["created"], likes=[1] * 80))


def test_a_part_of_a_batch_cannot_be_replaced(tmp_path):
    parts = [export(tmp_path / f"{at}.csv", range(at, 200, 2), ["created"]) for at in range(2)]
    peakmeans.cluster(parts, 4, output=tmp_path / "out")
    with pytest.raises(InputError, match="only a part of the batch"):
        peakmeans.update(tmp_path / "out", parts[0], replace=True)


def test_a_new_fit_keeps_an_update_that_was_written_to_another_folder(tmp_path):
    folder, other = made(tmp_path, ["created"]), tmp_path / "other"
    peakmeans.update(folder, export(tmp_path / "b.csv", range(200, 260), ["created"]), other)
    peakmeans.cluster(tmp_path / "a.csv", 4, output=other)
    assert_whole(other / "earlier-1", TEXTS)


def test_a_folder_without_its_store_is_neither_updated_nor_edited(tmp_path, capsys):
    shutil.rmtree((folder := made(tmp_path, [])) / "private")
    before = contents(folder)
    assert run("update", folder, tmp_path / "a.csv") == run("edit", folder, "--merge", "0,1") == 2
    assert capsys.readouterr().err.count("private/ folder is missing") == 2 and contents(folder) == before


def test_a_retry_writes_a_missing_export_again(tmp_path):
    folder, source = made(tmp_path, ["Ticket ID"]), export(tmp_path / "b.csv", range(200, 260), ["Ticket ID"])
    peakmeans.update(folder, source)
    for name in ("assignments.csv", "run.json", "model.npz"):
        (folder / name).unlink()
    assert peakmeans.update(folder, source) is None
    assert_whole(folder, TEXTS)
