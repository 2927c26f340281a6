"""Which rows of a batch are new."""

import datetime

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
    assert peakmeans.update(folder, second).rows["new"] == 30
    assert peakmeans.update(folder, second) is None
    assert peakmeans.update(folder, export(second, range(200, 260), columns, id=range(1, 61))).rows["new"] == 30
    assert_whole(folder, TEXTS)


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
    overlap = find_overlap(marks(1_000_150), {1: earlier}, earlier.file_digests(), ids_restart=False)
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


def test_a_part_of_a_batch_cannot_be_replaced(tmp_path):
    parts = [export(tmp_path / f"{at}.csv", range(at, 200, 2), ["created"]) for at in range(2)]
    peakmeans.cluster(parts, 4, output=tmp_path / "out")
    with pytest.raises(InputError, match="only a part of the batch"):
        peakmeans.update(tmp_path / "out", parts[0], replace=True)


def test_a_retry_writes_a_missing_export_again(tmp_path):
    folder, source = made(tmp_path, ["Ticket ID"]), export(tmp_path / "b.csv", range(200, 260), ["Ticket ID"])
    peakmeans.update(folder, source)
    for name in ("assignments.csv", "run.json", "model.npz"):
        (folder / name).unlink()
    assert peakmeans.update(folder, source) is None
    assert_whole(folder, TEXTS)
