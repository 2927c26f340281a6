"""One bad byte costs one line at most, and no file takes more than its limits allow."""

import datetime
import io
import json
import random

import pyarrow
import pytest

from local_core.errors import InputError
from peakmeans.readers import binary_tables, streams
from peakmeans.readers.lines import LineFormat
from tests.peakmeans.reading.samples import (
    CHINESE,
    ENGLISH,
    TRADITIONAL,
    A,
    B,
    mail,
    parquet,
    pdf_file,
    word_file,
    workbook,
)

FORMS = {"txt": "{}", "csv": '7,"{}"', "jsonl": '{{"text": "{}"}}'}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("said", "encoding", "byte"),
    [
        *((said, "utf-8", byte) for said in (CHINESE, ENGLISH[2:]) for byte in (b"\xff", b"\xe9", b"\x80")),
        (CHINESE, "gbk", b"\xff"),
        (CHINESE, "gbk", b"\xb5"),
        (TRADITIONAL, "big5", b"\xff"),
        (ENGLISH[2:], "cp1252", b"\x81"),
    ],
)
@pytest.mark.parametrize("bad", [0, 8])
def test_a_bad_byte_is_named_and_costs_no_other_line(texts, caplog, form, said, encoding, byte, bad):
    said = (said * 9)[:9]
    lines = [FORMS[form].format(text + "#" * (at == bad)).encode(encoding) for at, text in enumerate(said)]
    content = b"\n".join(lines).replace(b"#", byte)
    with pytest.raises(InputError, match=f"a.{form}, line {bad + 1} is not valid .*`keep_going`"):
        texts(f"a.{form}", content)
    said[bad] += "\ufffd"
    assert texts(f"a.{form}", content, keep_going=True) == said
    assert caplog.text.count(f"line {bad + 1} is not valid") == 1


def test_a_bad_byte_far_above_the_first_accent(texts):
    content = b"caf\xe9\n" + f"{A}\n".encode() * 20_000 + "it’s late".encode()
    assert texts("a.txt", content, keep_going=True)[::20_001] == ["caf\ufffd", "it’s late"]


@pytest.mark.parametrize(("said", "encoding"), [(CHINESE, "gbk"), (TRADITIONAL, "big5"), (TRADITIONAL, "gbk")])
def test_a_stray_byte_anywhere_in_a_line_spares_the_others(texts, said, encoding):
    first, *rest = (text.encode(encoding) for text in said * 3)
    for at in range(len(first)):
        content = b"\n".join([first[:at] + bytes([0x81 + 4 * at]) + first[at:], *rest])
        assert texts("a.txt", content, keep_going=True)[1:] == (said * 3)[1:]


def test_utf8_among_more_lines_of_windows_1252_is_not_garbled(texts):
    content = "café crème\n".encode("cp1252") * 9 + "it’s late".encode()
    assert texts("a.txt", content, keep_going=True)[-1] == "it’s late"


def test_a_bad_byte_in_indented_json(texts):
    content = json.dumps(CHINESE, ensure_ascii=False, indent=1).encode().replace("款".encode(), b"\xe6")
    with pytest.raises(InputError, match="line 3 is not valid utf-8"):
        texts("a.json", content)
    assert texts("a.json", content, keep_going=True)[::2] == CHINESE[::2]


@pytest.mark.parametrize("encoding", [None, "gbk"])
def test_the_euro_of_windows_gbk(texts, encoding):
    content = "\n".join(CHINESE).encode("gbk") + b"\x805\n\x80"
    assert texts("a.txt", content, encoding=encoding)[2:] == [CHINESE[2] + "€5", "€"]


def test_a_broken_record_keeps_its_row(read, caplog):
    assert read("a.jsonl", f'"{A}"\n{{"text": "cut\n"{B}"', keep_going=True)[1:] == [
        ("a.jsonl:2", "", ""),
        ("a.jsonl:3", "", B),
    ]
    assert "a.jsonl, line 2 is not valid JSON" in caplog.text


def test_a_task_reads_damage_as_one_machine_does():
    lines = [(0, b'{"id": 1, "text": "caf\xe9"}'), (9, b'{"id": 2, "body": "late"}')]
    [batch] = LineFormat(True, id_column="id", keep_going=True).batches(iter(lines), "a")
    assert (batch.ids, batch.texts) == (["1", "2"], ["caf\ufffd", ""])
    assert batch.problems == ["", 'a:9 has no field "text".']


@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
@pytest.mark.parametrize("around", ["{}", "[{}]"])
def test_the_limit_on_nesting(texts, opening, closing, around):
    def nested(depth):
        return around.format(f'{{"text": "{A}", "x": {opening * (depth - 1)}1{closing * (depth - 1)}}}')

    assert texts("a.json", nested(100)) == [A]
    for depth in 101, 1000, 100_000:
        with pytest.raises(InputError, match="nested deeper than the limit of 100 levels"):
            texts("a.json", nested(depth))


@pytest.mark.parametrize(
    "change",
    [
        lambda sheet: sheet.write("Z1048576", "x"),
        lambda sheet: sheet.write_column("A3", ["word " * 6000] * 20_000),
        lambda sheet: (sheet.merge_range("A3:A20000", "word " * 6000), sheet.write_column("B3", range(20_000))),
    ],
    ids=["a far cell", "a shared text", "a merged text"],
)
def test_a_workbook_gets_no_more_memory_than_its_limit(read, monkeypatch, change):
    monkeypatch.setattr(binary_tables, "FREE_MEMORY_BYTES", 100_000_000)
    with pytest.raises(InputError, match=r"a\.xlsx needs more memory than the limit"):
        read("a.xlsx", workbook({"S": [["text"], [A]]}, change=change))


@pytest.mark.parametrize(("cell", "expected"), [("XFD2", [A, B]), ("A500000", [A, B, "x"])])
def test_a_stray_cell_within_the_limit_adds_no_empty_rows(texts, cell, expected):
    assert (
        texts("a.xlsx", workbook({"S": [["text"], [A], [B]]}, change=lambda sheet: sheet.write(cell, "x"))) == expected
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dictionary": False}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}],
    ids=["dictionary", "plain", "delta"],
)
def test_parquet_that_expands_too_far(read, monkeypatch, options):
    monkeypatch.setattr(streams, "FREE_EXPANSION_BYTES", 1_000_000)
    with pytest.raises(InputError, match="expands to more than the limit"):
        read("a.parquet", parquet({"text": ["word " * 10_000] * 200}, compression="zstd", **options))


@pytest.mark.parametrize(
    "column",
    [
        pyarrow.array([1_700_000_000_123_456_789], pyarrow.timestamp("ns", "UTC")),
        pyarrow.array([2**62], pyarrow.timestamp("us")),
        pyarrow.array([2**30], pyarrow.date32()),
        pyarrow.array([123_456_789], pyarrow.time64("ns")),
        pyarrow.array([[{"at": 2**62}]], pyarrow.list_(pyarrow.struct([("at", pyarrow.timestamp("us"))]))),
        pyarrow.array([datetime.datetime(2025, 3, 1)], pyarrow.timestamp("us", "Nowhere/Land")),
    ],
    ids=lambda column: str(column.type),
)
def test_parquet_with_times_that_python_cannot_hold(texts, column):
    assert texts("a.parquet", parquet({"when": column, "text": [A]})) == [A]


def test_lists_and_spans_that_expand_too_far(read):
    repeats = pyarrow.ListArray.from_arrays(
        [0, 500], pyarrow.DictionaryArray.from_arrays([0] * 500, ["word " * 300_000])
    )
    spans = "<table><tr>" + f"<td colspan=200 rowspan=200>{A}" * 100
    for name, content in ("a.parquet", parquet({"text": repeats}, compression="zstd")), ("a.html", spans):
        with pytest.raises(InputError, match=f"{name} expands to more than the limit"):
            read(name, content)


def test_a_bad_byte_in_parquet(texts):
    content = parquet({"text": pyarrow.array([A.encode(), b"caf\xe9"]).view(pyarrow.string())})
    with pytest.raises(InputError, match="row 2 is not valid utf-8"):
        texts("a.parquet", content)
    assert texts("a.parquet", content, keep_going=True) == [A, "caf\ufffd"]


WHOLE = {
    "xlsx": lambda: workbook({"S": [["id", "text"], [1, A]]}),
    "docx": lambda: word_file(A),
    "pdf": lambda: pdf_file(A),
    "parquet": lambda: parquet({"id": [1, 2], "text": [A, B]}),
    "eml": lambda: bytes(mail(CHINESE[0], f"<p>{CHINESE[1]}", subtype="html", cte="base64")),
    "ris": lambda: f"TY  - JOUR\nTI  - {A}\nUR  - a;b\nER  - \n".encode() * 2,
    "html": lambda: f"<table><tr><td>id<td colspan=2>text<tr><td>1<td>{A}</table>".encode(),
    "csv": lambda: f'Title\nid,n,text\n,(kg),\n1,2,"{A}\n{B}"\n2,3,{B}\n'.encode(),
    "json": lambda: json.dumps({"data": [{"text": A, "x": [1, {}]}, {"text": B}]}, indent=1).encode(),
}


@pytest.mark.parametrize("form", WHOLE)
def test_random_damage_is_read_or_gives_one_message(read, form):
    whole, generator = WHOLE[form](), random.Random(0)
    for trial in range(15 if form == "xlsx" else 150):
        at, n_lost = generator.randrange(len(whole)), generator.choice([0, 1, 1, 9, len(whole)])
        content = whole[:at] + generator.choice([generator.randbytes(1), b"\n", b",", b""]) + whole[at + n_lost :]
        try:
            assert read(f"{trial}.{form}", content, keep_going=bool(trial % 2))
        except InputError as error:
            assert f"{trial}.{form}" in str(error)


def test_orc_is_named_with_the_way_to_read_it(read):
    from pyarrow import orc, table

    orc.write_table(table({"text": [A, B]}), file := io.BytesIO())
    with pytest.raises(InputError, match=r"ORC.*`runner` spark"):
        read("a.orc", file.getvalue())
