"""Formats, encodings and the shapes of tables."""

import gzip
import io
import json
import random
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from local_core.errors import InputError
from peakmeans.readers import json_files, streams
from peakmeans.readers.reader import read_vectors, read_word_list
from peakmeans.readers.sources import ReadOptions
from tests.peakmeans.reading.samples import CHINESE, ENGLISH, TRADITIONAL, A, B, delimited, read_path, workbook

IDS = ["007", "12345678901234567890123", "007"]


def saved_as(form, texts):
    rows = [["id", "said"], *zip(IDS, texts, strict=True)]
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if form == "jsonl":
        return "\n".join(json.dumps(item, ensure_ascii=False) for item in objects)
    if form == "json":
        return json.dumps(objects, ensure_ascii=False, indent=1)
    return delimited(rows, {"csv": ",", "semicolon.csv": ";"}.get(form, "\t"))


@pytest.mark.parametrize("form", ["csv", "semicolon.csv", "tsv", "txt", "xls", "jsonl", "json"])
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        *((CHINESE, encoding) for encoding in ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le"]),
        *((ENGLISH, encoding) for encoding in ["utf-8", "cp1252", "utf-16"]),
        (TRADITIONAL, "big5"),
    ],
)
def test_every_format_in_every_encoding(read, form, texts, encoding):
    content = saved_as(form, texts).encode(encoding)
    for found in read(f"a.{form}", content), read(f"a.{form}.GZ", gzip.compress(content)), read("unnamed", content):
        assert [row[1:] for row in found] == list(zip(IDS, texts, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_ascii_start_does_not_decide_the_encoding(read, encoding, shift):
    texts = ["x" * (300_000 + shift), *CHINESE * 4000]
    assert [row[2] for row in read("a.txt", "\r\n".join(texts).encode(encoding))] == texts


def test_a_little_chinese_in_much_english(read):
    texts = [A] * 700 + CHINESE[:1] + [B] * 2000
    assert [row[2] for row in read("a.txt", "\n".join(texts).encode("gbk"))] == texts


@pytest.mark.parametrize("odd", ["€20", "£5", "½", "😀", "onlyïk", "settinÿûg"])
@pytest.mark.parametrize("length", [0, 1, 3000])
def test_valid_utf8_is_never_taken_for_another_encoding(read, odd, length):
    texts = [A] * length + [f"It was {odd} then"]
    assert [row[2] for row in read("a.txt", "\n".join(texts).encode())] == texts


def test_a_named_encoding_wins(read):
    assert read("a.txt", "привет".encode("koi8-r"), encoding="koi8-r") == [("a.txt:1", "", "привет")]


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "json"])
@pytest.mark.parametrize("block_bytes", [1, 7, 64])
def test_awkward_characters_survive_any_block_boundary(read, monkeypatch, form, block_bytes):
    for module in streams, json_files:
        monkeypatch.setattr(module, "BLOCK_BYTES", block_bytes)
    generator = random.Random(block_bytes)
    pieces = [*',;\t|"\\ []{}\n\u2028\x85猫😀', "\r\n", "word"]
    for _ in range(20):
        texts = ["a" + "".join(generator.choices(pieces, k=30)) for _ in IDS]
        found = read(f"a.{form}", saved_as(form, texts), encoding="utf-8", text_columns=("said",))
        assert [row[2] for row in found] == texts


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"Tickets in March\n\nid,said\n1,{A}\n\n,\n2,{B}\n", [(4, "1", A), (7, "2", B)]),
        (f"Report;;\nid:;55;\nID;said;n\n1;{A};1,5\n2;{B};2,5\n", [(4, "1", A), (5, "2", B)]),
        (f"sep=;\nid;said\n1;{A}\n2;{B}\n", [(3, "1", A), (4, "2", B)]),
        (f"Ticket,,Score\nid,said,n\n1,{A},4\n2,{B},5\n", [(3, "1", A), (4, "2", B)]),
        (f'id,said\n1,"{A}\n{B}"\n2,{B}\n', [(2, "1", f"{A}\n{B}"), (3, "2", B)]),
        (f'id,said\n1,"{A} \\"x\\", y"\n2,{B}\n', [(2, "1", f'{A} "x", y'), (3, "2", B)]),
        (f"id,said\r1,{A}\r2,NaN\r3,\r4\r", [(2, "1", A), (3, "2", ""), (4, "3", ""), (5, "4", "")]),
        (f"id,said\n1,{A},\n2,{B},\n", [(2, "1", A), (3, "2", B)]),
        (f"id,said\n1,{A}\n\ufeffid,said\n2,{B}\n", [(2, "1", A), (4, "2", B)]),
        (f",said\n0,{A}\n1,{B}\n", [(2, "0", A), (3, "1", B)]),
        (f"id,What did you think of our shop\n1,{A}\n2,{B}\n", [(2, "1", A), (3, "2", B)]),
        (f"1,{A}\n2,{B}\n", [(1, "", A), (2, "", B)]),
        (f"post,{A}\nbill,{B}\n", [(1, "", A), (2, "", B)]),
        (f"{A}\n{B}\n", [(1, "", A), (2, "", B)]),
        (f'said\n{A}\n""\n{B}\n\n', [(2, "", A), (3, "", ""), (4, "", B)]),
        (f"text\n{A}, {B}\n{B}, {A}\n", [(2, "", f"{A}, {B}"), (3, "", f"{B}, {A}")]),
    ],
)
def test_the_shapes_of_csv(read, content, expected):
    assert read("a.csv", content) == [(f"a.csv:{number}", *rest) for number, *rest in expected]


def test_the_header_row_can_be_named(read):
    assert [row[2] for row in read("a.csv", "cats\ndogs\n", header_row=0)] == ["cats", "dogs"]
    assert [row[2] for row in read("a.csv", f"note\n{A}\n{B}\n", header_row=2)] == [B]


def test_a_cell_of_megabytes(read):
    assert read("a.csv", delimited([["id", "text"], [1, "word, " * 500_000]]))[0][2] == "word, " * 500_000


def test_quotes_in_unquoted_tsv_are_characters(read):
    texts = ['"Great" is not the word', '"An open quote', A, '"Fine" he said']
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [row[2] for row in read("a.tsv", content)] == texts


@pytest.mark.parametrize(
    "texts", [[A, "", B], [f"{A}, {B}", f"{B}, {A}"], [f"\t{A}", f"\t{B}"], ["[news] one", '"two'], ["a\u2028b\x0cc"]]
)
def test_text_has_one_document_a_line(read, texts):
    found = read("a.txt", "\n".join(texts) + "\n\n")
    assert found == [(f"a.txt:{number}", "", text) for number, text in enumerate(texts, 1)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        [A, B],
        [{"post": {"body": A}}, {"post": {"body": B}}],
        {"count": 2, "data": [{"body": A}, {"body": B}]},
        {"n": [5, 6], "text": [A, B]},
        {"columns": ["n", "body"], "index": [0, 1], "data": [[5, A], [6, B]]},
        {"n": {"0": 5, "1": 6}, "body": {"0": A, "1": B}},
    ],
)
def test_the_shapes_of_json(read, value, indent):
    assert read("a.json", json.dumps(value, indent=indent)) == [("a.json:1", "", A), ("a.json:2", "", B)]


def test_a_single_record_with_a_list_is_one_document(read):
    assert read("a.jsonl", json.dumps({"body": A, "tags": ["x", "y"]})) == [("a.jsonl:1", "", A)]


def test_workbooks(read):
    rows = [["Tickets"], [], ["ID", "said"], [12, f"{A}\r\n{B}"], ["007", None], [13800138000, B]]
    content = workbook({"Cover": [[A]], "Data": rows}, top=2, left=1)
    expected = [("a.xlsx:6", "12", f"{A}\r\n{B}"), ("a.xlsx:7", "007", ""), ("a.xlsx:8", "13800138000", B)]
    assert read("a.xlsx", content) == expected
    assert read("a.xlsx", content, sheet="cover") == [("a.xlsx:3", "", A)]
    with pytest.raises(InputError, match=r'no sheet "x"\. Choose from: Cover, Data'):
        read("a.xlsx", content, sheet="x")


def test_opendocument(read):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    cell = '<table:table-row><table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(cell.format(text) + "</table:table-row>" for text in ["text", A])
    names = " ".join(f'xmlns:{name}="{space}:{name}:1.0"' for name in ["office", "table", "text"])
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {names}><table:table table:name="S">{rows}</table:table>'
            "</office:document-content>",
        )
    assert read("a.ods", file.getvalue()) == [("a.ods:2", "", A)]


def test_parquet(tmp_path):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"id": [2**62 + 1, None], "said": [A, None]}), path)
    assert read_path(path) == [("a.parquet:1", str(2**62 + 1), A), ("a.parquet:2", "", "")]


LINES = f'{{"text": "{A}"}}\n'.encode() * 3
BAD_INPUTS = [
    ("a.jsonl", LINES + b'{"text": "cut\n' + LINES, {}, "a.jsonl, line 4 is not valid JSON"),
    ("a.json", '[\n{"text": "a"},\n{"text" "b"},\n{"text": "c"}]', {}, "a.json, line 3 is not valid JSON"),
    ("a.json", '[{"text": "a"},', {}, "a.json ends before its list is closed"),
    ("a.csv", f'id,text\n1,{A}\n2,"{A}\n3,{B}\n', {}, "a.csv, line 3 has an unclosed"),
    ("a.csv", f'id;text\n1;"{A}\n2;{A}\n3;{B}\n4;"{B}"\n', {}, "a.csv, line 2 has an unclosed"),
    ("a.csv", f"id,text\n1,{A}\n2,{A}, {B}\n3,{B}\n", {}, "a.csv, row 3 has 3 cells"),
    ("a.csv", f"id,text\n1,{A}\n", {"id_column": "key"}, 'a.csv has no column "key"'),
    ("a.csv", f"id,text\n1,{A}\n", {"label_columns": ("label",)}, 'a.csv has no column "label"'),
    ("a.csv", f"id,text\n1,{A}\n", {"header_row": 9}, "a.csv has no header in row 9"),
    ("a.csv", "id,text\n", {}, "a.csv is empty"),
    *((f"a.{form}", "", {}, "is empty") for form in ["csv", "jsonl", "txt", "xlsx", "gz"]),
    ("a.jsonl.gz", gzip.compress(LINES)[:-12], {}, "a.jsonl.gz is a truncated or damaged gzip"),
    ("a.jsonl.gz", gzip.compress(LINES)[:10] + b"\xff" * 40, {}, "a.jsonl.gz is a truncated or damaged gzip"),
    ("a.xlsx", workbook({"S": [[A]]})[:-200], {}, "a.xlsx cannot be read as a workbook"),
    ("a.parquet", b"PAR1 cut", {}, "a.parquet is damaged"),
    ("a.txt", b"one\ntwo\n\xff\n", {"encoding": "utf-8"}, "a.txt, line 3 is not valid utf-8"),
    ("a.txt", b"one\ntwo\n\xff\n", {"encoding": "gbk"}, "a.txt, line 3 is not valid gbk"),
    ("a.txt", A, {"encoding": "klingon"}, '"klingon" is not an encoding'),
    ("a.txt", random.Random(0).randbytes(5000), {}, "a.txt is damaged, or is not text"),
]


@pytest.mark.parametrize(("name", "content", "options", "message"), BAD_INPUTS, ids=[bad[3] for bad in BAD_INPUTS])
def test_bad_input_names_its_cause_and_place(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)


def test_archives_that_expand_too_far_are_refused(read, monkeypatch):
    monkeypatch.setattr(streams, "FREE_EXPANSION_BYTES", 100_000)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"a" * 2_000_000)
    for name, content in ("a.gz", gzip.compress(b"a" * 2_000_000)), ("a.xlsx", file.getvalue()):
        with pytest.raises(InputError, match=f"{name} expands to more than the limit"):
            read(name, content)


def test_a_dense_archive_is_measured_before_it_is_parsed(read):
    with pytest.raises(InputError, match="expands to more than the limit"):
        read("a.jsonl.gz", gzip.compress(b"not JSON\n" * 500_000) * 20)
    assert len(read("a.gz", gzip.compress((b"a" * 100_000 + b"\n") * 50))) == 50


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(InputError, match="line 2 is longer than the limit"):
        read("a.txt", "short\n" + "a" * 1_000_000)


def test_a_table_of_numbers_is_vectors(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"id,x,y,Label\n07,1.5,2,a\n08,-3,4e1,b\n")
    documents, vectors = read_vectors([str(path)], ReadOptions(label_columns=("label",)))
    assert vectors.tolist() == [[1.5, 2], [-3, 40]]
    assert (documents.ids, documents.columns) == (["07", "08"], [{"label": "a"}, {"label": "b"}])
    assert read_vectors([str(path)], ReadOptions())[1].tolist() == vectors.tolist()
    path.write_bytes(b"x,y\n1,2\n3,NaN\n")
    with pytest.raises(InputError, match='csv:3 has "NaN" in the column "y"'):
        read_vectors([str(path)], ReadOptions())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_word_lists(tmp_path, encoding):
    path = tmp_path / "stop.txt"
    path.write_bytes("我们\r\n\r\n 但是 \r\n云计算 5 n\r\nnull".encode(encoding))
    assert read_word_list(str(path)) == ["我们", "但是", "云计算 5 n", "null"]
    path.write_bytes("快递\n".encode(encoding))
    assert read_word_list(str(path)) == ["快递"]
