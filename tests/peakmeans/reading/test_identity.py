"""What tells a row again: the hashes of its cells, its id, and a batch's columns against the project's."""

import datetime
import json
import logging
from dataclasses import replace
from pathlib import Path

import pandas
import pytest

from local_core.arrays import hash_strings
from local_core.data.documents import DATE, Documents
from local_core.errors import InputError
from peakmeans.readers.cells import hash_cells
from peakmeans.readers.columns import names_id
from peakmeans.readers.dates import Facets
from peakmeans.readers.inputs import Input
from peakmeans.readers.line_format import find_line_format
from peakmeans.readers.memory import merged
from peakmeans.readers.records import Fields
from peakmeans.readers.sources import ReadOptions
from tests.helpers import run
from tests.peakmeans.reading.samples import SAID, A, B, workbook

HASHING = ReadOptions(hash_cells=True)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "peakmeans")


def read(data, options=HASHING):
    return Documents.concatenate(Input.of(data, options).read())


def saved(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content, "utf-8")
    return name


def on_hdfs(files, options=HASHING):
    lines = {path: content.encode().splitlines() for path, content in files.items()}
    line_format, _ = find_line_format(options, (), list(files), lambda path: (line for line in lines[path]))
    return Documents.concatenate(one for path in files for one in line_format.batches(enumerate(lines[path]), path))


def cells(documents):
    return {name: hashes.tolist() for name, hashes in documents.cells.items()}


def hashes(*texts):
    return [int(hash_strings([text])[0]) if text else 0 for text in texts]


def test_every_format_gives_the_same_hashes():
    times = [datetime.datetime(2025, 1, 1, 7, 4), datetime.datetime(2025, 1, 13)]
    table = {"id": [1, 2], "text": [A, B], "created": times, "Star  Rating": [12, None], "site": [" north", "南方"]}
    frame = pandas.DataFrame(table | {"note": [None, None]}, index=[7, 3])
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    expected = {DATE: hashes("2025-01-01T07:04:00", "2025-01-13"), "star rating": hashes("12", "")}
    expected |= {"site": hashes("north", "南方"), "note": [0, 0]}
    for data in (frame, "a.csv", "a.jsonl", "a.parquet", "a.xlsx"):
        assert cells(read(data)) == expected
    for name in ("a.csv", "a.jsonl"):
        assert cells(on_hdfs({f"/dt=x/{name}": Path(name).read_text("utf-8")})) == expected | {"dt": hashes("x", "x")}
    assert read("a.csv", ReadOptions()).cells == {}


ANYWHERE = [
    *("2025-01-01T07:04:00+08:00", "2024-12-31 23:04:00Z", "2024-12-31 23:04", "2024-12-31T23:04:00.000000Z"),
    *("2024-12-31 23:04:00 UTC", "2025-01-01 07:04:00 +0800", "Wed, 01 Jan 2025 07:04:00 +0800"),
    *("Tue Dec 31 23:04:00 +0000 2024", "2025/01/01 7:04:00 AM GMT+8", "Dec 31, 2024 3:04 PM PST"),
    "2024-12-31 19:34:00-03:30",
]
AS_DATES = [1735686240, "1735686240000", "12/31/2024 23:04", "12/31/24 11:04 PM", "2024年12月31日 下午11点04分"]
AS_DATES += ["2024/12/31 23:04", 45657.961111111, "20241231230400", "20241231T230400Z"]


@pytest.mark.parametrize("cell", ANYWHERE + AS_DATES)
def test_times_are_compared_as_instants(cell):
    found = hash_cells([{"created": cell, "closed": cell}], Fields(()), Facets("created", "mdy"))
    assert found[DATE].tolist() == hashes("2024-12-31T23:04:00")
    assert found["closed"].tolist() == hashes("2024-12-31T23:04:00" if cell in ANYWHERE else str(cell))


def test_a_hash_depends_on_its_cell_alone():
    odd = ["12", "1.10", "10:30", "a: b", "2025-01-01", "2025-13-01 07:04", "0001-01-01T00:00+08:00", "v1.0", True, 2.5]
    records = [{"x": cell} for cell in [*odd, "2025-01-01 07:04 CST", "2025-01-01 07:04", "2025-01-01 07:04:00.5"]]
    for facets, key in ((Facets(), "x"), (Facets("x"), DATE)):
        together = hash_cells(records, Fields(()), facets)[key].tolist()
        assert together == [hash_cells([record], Fields(()), facets)[key][0] for record in records]
        assert len(set(together)) == len(records)


def test_hashes_follow_their_rows_across_files_batches_and_a_late_date_order():
    saved("a.csv", "date,site,text\n" + "".join(f"2025-01-02,s{n},{A}\n" for n in range(4100)) + f"13/01/2025,,{B}\n")
    saved("b.jsonl", f'{{"text": "{A}", "Site": "x"}}\n{{"text": "{A}", "site": "y"}}\n')
    assert cells(read(["a.csv", "b.jsonl"])) == {
        DATE: hashes(*["2025-01-02"] * 4100, "2025-01-13", "", ""),
        "site": hashes(*(f"s{n}" for n in range(4100)), "", "x", "y"),
    }


def test_only_a_real_folder_is_a_cell():
    saved("in/a.txt", A), saved("in/b.txt", B)
    assert cells(read("in")) == {}
    saved("in/sport/c.txt", A)
    assert cells(read("in")) == {"folder": hashes("", "", "sport")}


def test_the_usual_names_of_ids():
    usual = (
        "Ticket ID,ticket_id,reviewId,Response ID,Issue key,Message-ID,tweet_id,Case No.,留言编号,工单号,评论ID,编号"
    )
    others = "customer_id,User ID,商品ID,order_id,agent id,thread_id,conversation_id,Session ID,parent_comment_id"
    others += ",in_reply_to_tweet_id,用户编号,订单号,序号,No.,number,key,ticket,Review note"
    assert [name for name in f"{usual},{others}".split(",") if names_id(name)] == usual.split(",")


@pytest.mark.parametrize(
    ("header", "rows", "ids", "said"),
    [
        ("Ticket ID,x", ["T1,a", "T2,a", ",a"], ["T1", "T2", ""], 'the ids are in the column "Ticket ID"'),
        ("Ticket ID,x", ["T1,a", "T1,b"], ["", ""], None),
        ("ticket_id,comment_id", ["T1,c1", "T1,c2"], ["c1", "c2"], 'the ids are in the column "comment_id"'),
        ("ticket_id,comment_id", ["T1,c1", "T2,c2"], ["", ""], '"ticket_id", "comment_id" could hold the ids'),
        ("ticket_id,id", ["T1,c1", "T2,c2"], ["c1", "c2"], None),
    ],
)
def test_an_id_is_found_under_its_usual_name(caplog, header, rows, ids, said):
    content = f"{header},body\n" + "".join(f"{row},{text}\n" for row, text in zip(rows, SAID, strict=False))
    source = Input.of(saved("a.csv", content), ReadOptions())
    assert Documents.concatenate(source.read()).ids == ids
    assert said in caplog.text if said else " ids" not in caplog.text
    assert source.reading().get("id_column") == (said.split('"')[1] if said and ids[0] else None)
    assert on_hdfs({"/a.csv": content}).ids == ids


def test_the_text_is_never_taken_for_the_id():
    documents = read(saved("a.csv", f"Review ID,stars\n{A},1\n{B},2\n"), ReadOptions(header_row=1))
    assert (documents.texts, documents.ids) == ([A, B], ["", ""])


def test_the_command_line_names_flags_in_its_log(capsys):
    saved("a.csv", "Ticket ID,text\n" + "".join(f"T{n},{text}\n" for n, text in enumerate(SAID)))
    assert run("cluster", "a.csv", "-k", 2, "-o", "out") == 0
    assert 'the ids are in the column "Ticket ID" (--id-column changes this)' in capsys.readouterr().err


BOTH = {"text_columns": ["title", "body"]}


def batch(remembered, **given):
    return ReadOptions(remembered=remembered, same_columns=True, **given)


@pytest.mark.parametrize(
    ("remembered", "name", "content", "message"),
    [
        (BOTH, "a.csv", f"id,body\n1,{A}\n", 'no column "title", .* Its columns are "id", "body"'),
        (BOTH, "a.jsonl", json.dumps({"body": A}), 'no column "title", .* Its columns are "body"'),
        (BOTH, "a.txt", A, 'has no columns, but .* "title", "body"'),
        ({}, "a.csv", f"key,comment\n1,{A}\n", 'no column "text", .* Its columns are "key", "comment"'),
        ({"text_columns": ["body"]}, "a.csv", f"text\n{A}\n", 'no column "body"'),
        ({"text_columns": ["body"]}, "a.csv", "x,y\n1,2\n3,4\n", 'no column "body"'),
    ],
)
def test_a_batch_that_lacks_a_text_column_is_refused(remembered, name, content, message):
    with pytest.raises(InputError, match=message):
        next(iter(Input.of(saved(name, content), batch(remembered)).read()))
    with pytest.raises(InputError, match=message):
        on_hdfs({f"/{name}": content}, batch(remembered))


@pytest.mark.parametrize(
    ("ending", "whole", "lacking"),
    [
        ("csv", f"title,body\n{A},{B}", f"id,body\n1,{B}"),
        ("jsonl", json.dumps({"title": A, "body": B}), '{"body": "b"}'),
    ],
)
def test_a_later_file_is_checked_too(ending, whole, lacking):
    with pytest.raises(InputError, match=r'b\.\w+ has no column "title"'):
        read([saved(f"a.{ending}", whole), saved(f"b.{ending}", lacking)], batch(BOTH))
    documents = on_hdfs({f"/a.{ending}": whole, f"/b.{ending}": lacking}, batch(BOTH))
    assert [text for text in documents.texts if text] == [f"{A}\n{B}"]
    assert 'is in a file without the column "title". It has ' in documents.problems[-1]


def test_batches_that_suit_the_project(caplog):
    assert read(saved("a.txt", A), batch({"text_columns": ["body"]})).texts == [A]
    assert read("a.txt", batch(BOTH, text_columns=("text",))).texts == [A]
    Path("a.xlsx").write_bytes(workbook({"S": [["Comment", "Comment"], [A, B]]}))
    assert read("a.xlsx", batch({"text_columns": ["Comment", "Comment 5"]})).texts == [f"{A}\n{B}"]
    remembered = {"id_column": "key", "date_column": "created", "by": ["site"]}
    assert read(saved("a.csv", f"Ticket ID,text\nT1,{A}\n"), batch(remembered)).ids == [""]
    assert all(f'there is no column "{name}"' in caplog.text for name in ("key", "created", "site"))


def test_a_batch_never_makes_the_project_forget():
    def after(remembered, content, **given):
        source = Input.of(saved("a.csv", content), batch(remembered, **given))
        return Documents.concatenate(source.read()), json.loads(json.dumps(merged(remembered, source.reading())))

    first = BOTH | {"id_column": "key", "date_column": "created", "by": ["site"]}
    assert after(first, f"id,opened,title,body\n1,2025-01-01,{A},{B}\n")[1] == first
    given = {"text_columns": ("body",), "id_column": "no", "date_column": "opened", "by": ("area",)}
    narrow = f"no,opened,area,body\n1,2025-01-01,x,{B}\n"
    second = after(first, narrow, **given)[1]
    assert (second["text_columns"], second["id_column"], second["by"]) == (["body"], "no", ["site", "area"])
    documents, third = after(second, narrow)
    assert (documents.texts, documents.ids, third) == ([B], ["1"], second)
    documents, third = after(second, f"no,key,opened,created,site,title,body\n1,k,2025-01-01,2025-02-02,s,{A},{B}\n")
    assert (documents.texts, documents.ids, documents.dates) == ([f"{A}\n{B}"], ["k"], ["2025-02-02"])
    assert (documents.groups, third) == ([{"site": "s"}], second)
    assert read("a.csv", replace(batch(second), same_columns=False)).texts == documents.texts
