"""Every record becomes a document, or is reported by name and place."""

import gzip
import html
import json
import random

import pytest

from local_core.errors import InputError
from peakmeans.readers.reader import read_documents, read_vectors
from peakmeans.readers.sources import ReadOptions
from tests.peakmeans.reading.samples import CHINESE, SAID, A, B, delimited, parquet, read_path, workbook

ANSWERS = [[f"2025-03-0{n + 1} 10:00", 100 + n, "Yes", text] for n, text in enumerate(SAID)]
QUESTION = "What should we do better?"
HEADERS = {
    "Qualtrics": [
        ["StartDate", "ResponseId", "Q1", "Q2"],
        ["Start Date", "Response ID", "Would you come back?", QUESTION],
        [json.dumps({"ImportId": name}) for name in ("startDate", "_recordId", "QID1", "QID2_TEXT")],
    ],
    "Qualtrics as a workbook": [
        ["StartDate", "ResponseId", "Q1", "Q2"],
        ["Start Date", "Response ID", "Would you come back?", "Please tell us what we should do better."],
    ],
    "SurveyMonkey": [
        ["Start Date", "Respondent ID", "Would you come back?", QUESTION],
        ["", "", "Response", "Open-Ended Response"],
    ],
    "a group at the end": [["Start Date", "Respondent ID", "Your visit", ""], ["", "", "Again", "Other"]],
    "keys over labels": [["created", "no", "again", "said"], ["提交时间", "编号", "是否再来", "反馈内容"]],
    "groups over names": [["Who", "Who", "What", "What"], ["when", "id", "again", "comment"]],
    "units": [["when", "spent", "again", "said"], ["", "(EUR)", "", ""]],
    "Google Forms": [["Timestamp", "Age", "Would you come back?", "Please tell us what we should do better."]],
    "a title": [["三月客户反馈汇总表"], ["导出时间：", "2025-04-01"], [], ["提交时间", "序号", "是否再来", "反馈"]],
}


@pytest.mark.parametrize("tool", HEADERS)
@pytest.mark.parametrize("n_answers", [3, 9])
def test_no_header_row_is_a_document(texts, tool, n_answers):
    rows = HEADERS[tool] + ANSWERS[:n_answers]
    assert texts("a.csv", delimited(rows)) == SAID[:n_answers]
    assert texts("joined.csv", delimited(rows * 2)) == SAID[:n_answers] * 2


@pytest.mark.parametrize("tool", ["Qualtrics as a workbook", "SurveyMonkey", "a title"])
def test_stacked_headers_in_a_workbook(texts, tool):
    assert texts("a.xlsx", workbook({"S": HEADERS[tool] + ANSWERS})) == SAID


@pytest.mark.parametrize("options", [{"text_columns": ("Q2",)}, {"text_columns": (QUESTION,)}, {"header_row": 2}])
def test_either_row_of_a_stacked_header_names_the_columns(texts, options, caplog):
    assert texts("a.csv", delimited(HEADERS["Qualtrics"] + ANSWERS), **options) == SAID
    assert "row 3 belongs to the header" in caplog.text


@pytest.mark.parametrize("first", [["", "", "", A], ["unknown", "n/a", "", A], ["never", "none given", "No", A]])
def test_a_first_record_with_gaps_is_no_header(texts, first):
    assert texts("a.csv", delimited([["when", "age", "again", "said"], first, *ANSWERS])) == [A, *SAID]


@pytest.mark.parametrize(
    "first", ["Where is my parcel?", "Why?", "Awful service", "No comment", "很好吃", "没有意见", "发票怎么开？"]
)
def test_the_first_document_of_one_column_is_no_header(texts, first):
    assert texts("a.csv", "\n".join([first, *SAID])) == [first, *SAID]


@pytest.mark.parametrize("name", ["said", "review_text", "Customer feedback", "评论内容"])
def test_the_name_of_one_column_is_a_header(texts, name):
    assert texts("a.csv", "\n".join([name, *SAID])) == SAID


def test_the_first_record_of_several_columns_is_no_header(texts):
    rows = [[n, "comment", text, "x" if n else ""] for n, text in enumerate(SAID)]
    assert texts("a.csv", delimited(rows)) == SAID
    questions = [f"why was {text}?" for text in SAID]
    assert texts("a.csv", delimited(zip("abcdefghi", questions, strict=True))) == questions


def test_sentences_of_which_most_have_a_comma_are_one_column(texts):
    said = [text + ", sadly" * bool(n % 3) for n, text in enumerate(SAID)]
    assert texts("a.csv", "\n".join(said)) == said


@pytest.mark.parametrize(
    "second", [[["编号", "类别", "内容"], [1, "退款", CHINESE[0]]], [[f"1;{text}"] for text in SAID]]
)
def test_a_joined_export_of_another_system_stops_the_run(texts, second):
    with pytest.raises(InputError, match=r"a\.csv, row 1[12]"):
        texts("a.csv", delimited([["id", "text", "kind"], *([n, text, "x"] for n, text in enumerate(SAID)), *second]))


def test_row_names_under_a_short_header(read):
    assert read("a.tsv", f"stars\tsaid\n1\t5\t{A}\n2\t4\t{B}\n") == [("a.tsv:2", "1", A), ("a.tsv:3", "2", B)]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("closing", [3, 8])
@pytest.mark.parametrize("step", [1, -1], ids=["text last", "text first"])
def test_two_stray_quotes_swallow_no_rows(texts, delimiter, closing, step, caplog):
    said = [SAID[0], '"' + SAID[1], *SAID[2:]]
    said[closing] += ' on the 15"'
    rows = [["id", "text"], *([f"T{n}", text] for n, text in enumerate(said))]
    assert texts("a.csv", "".join(delimiter.join(row[::step]) + "\n" for row in rows)) == said
    assert "row 3: a quote that would join several rows" in caplog.text


def test_a_quoted_word_in_unquoted_csv(texts):
    assert texts("a.csv", f'id,text\n1,"Fine" is not the word\n2,{B}\n') == ['"Fine" is not the word', B]


@pytest.mark.parametrize("cell", ["Hello\nThanks, Ann", "很好\n房间大,床软\n服务好,下次来\n早餐多,好吃", "a\n2,b"])
def test_lines_with_a_comma_stay_in_their_cell(texts, cell):
    assert texts("a.csv", delimited([["id", "text"], [1, cell], [2, B]])) == [cell, B]


def test_a_numbered_list_stays_in_its_cell_where_commas_are_quoted(texts):
    said = ["干净,安静", "优点\n1,房间大\n2,服务好\n3,早餐多"]
    assert texts("a.csv", delimited([["liked", "review"], *([1, text] for text in said)])) == said


def test_all_the_columns_of_one_name_are_the_text(texts):
    stamp = "02/Mar/25 9:00 AM;5b10ac8d;"
    rows = [["Issue key", "Comment", "Comment 2", "Comment"], ["K-1", stamp + A, "x", stamp + B], ["K-2", B, "y", ""]]
    assert texts("a.csv", delimited(rows), text_columns=("comment",)) == [f"{A}\n{B}", B]
    assert texts("a.csv", delimited(rows)) == [f"{A}\n{B}", B]


def test_joined_exports_follow_their_own_headers(read):
    content = f"id,kind,text\n1,x,{A}\nTEXT,ID,kind,new\n{B},2,y,z\n3,text,{A},\n"
    assert read("a.csv", content.replace("3,text," + A, A + ",3,text"))[1:] == [
        ("a.csv:4", "2", B),
        ("a.csv:5", "3", A),
    ]


@pytest.mark.parametrize("n_above", [3, 600])
@pytest.mark.parametrize(("before", "after"), [("text", "body"), ("subject", "subject,text")])
def test_a_text_that_moves_to_another_column_stops_the_run(texts, n_above, before, after):
    below = "Re," * after.count(",")
    content = f"id,{before}\n" + f"1,{A}\n" * n_above + f"id,{after}\n" + f"2,{below}{B}\n" * 3
    with pytest.raises(InputError, match=r"The columns change at a\.csv, row \d+"):
        texts("a.csv", content)


@pytest.mark.parametrize("n_above", [3, 600])
def test_keys_that_change_within_a_file(texts, n_above):
    content = "\n".join(map(json.dumps, [{"text": A}] * n_above + [{"body": B}]))
    with pytest.raises(InputError, match=f'row {n_above + 1}: it has text in "body"'):
        texts("a.jsonl", content)
    assert texts("a.jsonl", content, text_columns=("text", "body"))[-2:] == [A, B]


def test_a_record_without_the_field_is_named_and_an_empty_one_is_not(texts, caplog):
    records = [{"id": 1, "text": A}, {"id": 2}, {"id": 3, "text": None}, {"id": 4, "Text": B}, {}]
    assert texts("a.jsonl", "\n".join(map(json.dumps, records))) == [A, "", "", B, ""]
    assert 'a.jsonl, rows 2, 5: no field "text"' in caplog.text


def test_columns_that_differ_between_files(tmp_path):
    january, february = tmp_path / "jan.csv", tmp_path / "feb.csv"
    january.write_text(f"id,subject\n1,{A}\n")
    february.write_text(f"id,subject,text\n2,Re,{B}\n")
    for paths in (january, february), (february, january):
        with pytest.raises(InputError, match=r"The columns differ: \w+\.csv has its text in"):
            read_path(*paths)
    assert [row[2] for row in read_path(january, february, text_columns=("subject", "text"))] == [A, f"Re\n{B}"]
    with pytest.raises(InputError, match='no column "txet"'):
        read_path(january, february, text_columns=("subject", "txet"))


def test_a_line_without_its_delimiter_is_named(texts, caplog):
    content = f"d1\t{A}\nd2\t{B}\n{A}\nd4\t{B}\n"
    with pytest.raises(InputError, match=r"a\.tsv, row 3 has one cell"):
        texts("a.tsv", content)
    assert texts("a.tsv", content, keep_going=True) == [A, B, "", B]
    assert texts("b.tsv", f"id\ttext\n1\t{A}\n2\t{B}\nExported by Ann on Monday\n") == [A, B, ""]
    assert "b.tsv, row 4: fewer cells" in caplog.text


def test_a_sentence_cut_by_a_comma_in_every_row_is_not_halved(texts):
    with pytest.raises(InputError, match="row 2 has 3 cells"):
        texts("a.csv", f"id,text\n1,{A}, {B}\n2,{B}, {A}\n")


def test_a_row_of_totals_is_named(texts, caplog):
    assert texts("a.csv", f"id,n,text\n1,2,{A}\n2,3,{B}\n合计,5,\n") == [A, B, ""]
    assert "row 4: a row of totals" in caplog.text


def test_a_lone_carriage_return_ends_lines_only_on_the_old_mac(texts):
    assert texts("a.txt", f"{A}\r{B}\n{B}\n") == [f"{A}\r{B}", B]
    assert texts("a.csv", f"id,text\r\n1,{A}\r{B}\r\n2,{B}\r\r\n") == [f"{A} {B}", B]
    assert texts("a.txt", f"{A}\r{B}\r{A}\n") == [A, B, A]
    assert texts("a.csv", f'id,text\r1,"{A}\n\n\n\n{B}"\r2,{B}') == [f"{A}\n\n\n\n{B}", B]


def test_pages_of_an_api(texts):
    pages = [{"tickets": [{"id": n, "description": text}], "next_page": None} for n, text in enumerate([A, B])]
    assert texts("a.json", "\n".join(map(json.dumps, pages))) == [A, B]


def test_columns_of_a_sheet_count_from_a(texts):
    content = workbook({"S": [[A, B], [B, A]]}, left=1)
    assert texts("a.xlsx", content, text_columns=("2",)) == [A, B]


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    rows = [["shop", "said"], ["", A], ["", B], ["South", A]]
    (tmp_path / "a.xlsx").write_bytes(workbook({"S": rows}, 1, 1, lambda sheet: sheet.merge_range("B3:B4", "North")))
    (batch,) = read_documents([str(tmp_path / "a.xlsx")], ReadOptions(label_columns=("shop",)))
    assert [columns["shop"] for columns in batch.columns] == ["North", "North", "South"]


@pytest.mark.parametrize(("name", "is_class"), [("label", True), ("species", True), ("comment", False)])
def test_classes_in_words_beside_numbers(tmp_path, name, is_class):
    (tmp_path / "a.csv").write_text(
        delimited([["x", "y", name], *([n, -n, "oak" if n % 2 else "elm"] for n in range(9))])
    )
    table = read_vectors([str(tmp_path / "a.csv")], ReadOptions())
    assert (table and table[1].shape) == ((9, 2) if is_class else None)


def test_vectors_with_more_columns_in_a_later_file(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "b.csv").write_text("x,y,z\n1,2,3\n")
    with pytest.raises(InputError, match=r'b\.csv:2 also has "z"'):
        read_vectors([str(tmp_path)], ReadOptions())


@pytest.mark.parametrize("new_content", ["word\n" * 10, "WORD\n" * 200_000], ids=["shorter", "rewritten"])
def test_a_file_that_changes_while_it_is_read(tmp_path, new_content):
    path = tmp_path / "a.txt"
    path.write_text("word\n" * 200_000)
    batches = read_documents([str(path)], ReadOptions())
    next(batches)
    path.write_text(new_content)
    with pytest.raises(InputError, match=r"a\.txt changed while it was being read"):
        list(batches)


def random_table(generator):
    pieces = [*SAID, *CHINESE, *',;\t|"\n€', '""', ", ", "\n\n", "15", "<b>", "id", "text"]
    n_rows = generator.choice([1, 2, 5, 40, 600])
    columns = {
        "id": [f"{generator.choice(['', '00', 'T-'])}{n}" for n in range(n_rows)],
        generator.choice(["text", "What happened?", "反馈内容", "Q7"]): [
            " ".join([generator.choice(SAID), *generator.choices(pieces, k=generator.randrange(6)), "end"])
            for _ in range(n_rows)
        ],
    }
    expected = list(zip(*columns.values(), strict=True))
    for name, values in (("stars", ["1", "4,5", ""]), ("kind", ["text", "退款", "a|b"]), ("day", ["2025-03-01", ""])):
        if generator.random() < 0.5:
            columns[name] = generator.choices(values, k=n_rows)
    return dict(generator.sample(list(columns.items()), len(columns))), expected


def saved(form, columns, generator):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    records = [dict(zip(columns, row, strict=True)) for row in rows[1:]]
    if form == "parquet":
        return parquet(columns)
    if form == "xlsx":
        return workbook({"S": rows}, generator.randrange(3), generator.randrange(3))
    if form == "html":
        text = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}" for cell in row) for row in rows)
        text = f"<html><table>{text}</table>"
    elif form == "json":
        text = json.dumps(generator.choice([records, {"data": records}]), indent=generator.choice([None, 1]))
    elif form == "jsonl":
        text = "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    else:
        ending, quoting = generator.choice(["\n", "\r\n"]), generator.randrange(2)
        text = delimited(rows, generator.choice(",;\t|"), lineterminator=ending, quoting=quoting)
    encodings = ["utf-8", "utf-8-sig", "utf-16", *(["gb18030"] if len(rows) > 10 else [])]
    return generator.choice([bytes, gzip.compress])(text.encode(generator.choice(encodings)))


@pytest.mark.parametrize(
    ("form", "n_tables"), [("csv", 150), ("json", 20), ("jsonl", 20), ("html", 20), ("parquet", 10), ("xlsx", 10)]
)
def test_a_table_in_any_form_reads_back_whole(read, form, n_tables):
    shown = (lambda text: " ".join(text.split())) if form == "html" else str
    for seed in range(n_tables):
        generator = random.Random(seed)
        columns, expected = random_table(generator)
        found = read(f"{seed}.{form}", saved(form, columns, generator))
        assert [row[1:] for row in found] == [(key, shown(text)) for key, text in expected], seed
