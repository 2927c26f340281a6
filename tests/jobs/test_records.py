import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_core.errors import InputError
from peakmeans.readers import records
from peakmeans.readers.columns import FieldChooser, choose_text_column
from peakmeans.readers.records import Fields, parse_json_line
from peakmeans.readers.sources import Notices, ReadOptions

SENTENCES = ["The parcel came two weeks late", "I was charged twice for one order", "Cannot log in since Monday"]


def parsed(line, columns=("text",)):
    return Fields(columns, "id").id_and_text(parse_json_line(line, "a.jsonl, line 3"), "a.jsonl, line 3")


def table(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"id": "007", "text": "猫"}', ("007", "猫")),
        ('{"id": 12.0, "text": 3.5}', ("12", "3.5")),
        ('{"id": 123456789012345678901234567890, "text": "a"}', ("123456789012345678901234567890", "a")),
        ('{"id": null, "text": null}', ("", "")),
        ('{"id": NaN, "text": NaN}', ("", "")),
        ('{"id": "NA", "text": " nan "}', ("NA", "")),
        ("{}", ("", "")),
        ('{" ID ": 1, "Text": "a"}', ("1", "a")),
        ('{"text": "cut \\ud83d"}', ("", "cut \ufffd")),
        ('{"text": "raw\ttab"}', ("", "raw\ttab")),
        ('{"text": ["one", "two"]}', ("", "one\ntwo")),
        ('\ufeff{"text": "a"}', ("", "a")),
        ('"only a string"', ("", "only a string")),
    ],
)
def test_a_line_becomes_an_id_and_a_text(line, expected):
    assert parsed(line) == parsed(line.encode()) == expected


def test_columns_are_joined_in_the_order_given():
    line = '{"post": {"body": "b"}, "title": "t", "note": null}'
    assert parsed(line, ("title", "note", "post.body")) == ("", "t\nb")


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(), st.text(st.characters(), min_size=12))
def test_any_text_can_be_written_as_utf8_and_any_whole_number_keeps_its_digits(number, text):
    found_id, found = parsed(json.dumps({"id": number, "text": text}))
    assert found_id == str(number)
    assert found.encode().decode() == text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"[" * 100_000, "nested deeper than the limit of 100"),
        (b"12", "neither an object nor a string"),
        (b'{"text": "\xff"}', "not valid utf-8"),
    ],
    ids=range(4),
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"a.jsonl, line 3 is {cause}"):
        parsed(line)


def test_a_document_above_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_DOCUMENT_CHARACTERS", 5)
    assert parsed('{"text": "12345"}') == ("", "12345")
    with pytest.raises(InputError, match="line 3 is longer than the limit of 5 characters"):
        parsed('{"text": "123456"}')


@pytest.mark.parametrize(
    ("sample", "column"),
    [
        (table(who=["Ann Lee"] * 3, link=["https://example.org/a/long/path"] * 3, said=SENTENCES), "said"),
        (table(客户=["张三", "李四"], 评价=["快递晚了两周才到", "被扣了两次款"]), "评价"),
        (table(product=["Large red kettle with lid"] * 3, review=SENTENCES), "review"),
        (table(title=SENTENCES, Text=SENTENCES), "Text"),
        (table(id=["a", "b"], stars=[1, 2], query=["cats", "dogs"]), "query"),
        (table(who=["Ann Lee", "Bo Wang"], text=[None, ""]), "text"),
    ],
)
def test_the_text_column_is_found(sample, column):
    assert choose_text_column(sample, "a.csv") == column


@pytest.mark.parametrize(
    ("sample", "named", "message"),
    [
        (table(title=SENTENCES, body=SENTENCES), (), 'several columns: "title", "body"'),
        (table(x=[1], y=[2]), (), 'no column of text among "x", "y"'),
        (table(who=["Ann Lee", "Bo Wang"], comment=["", ""]), (), "no column of text"),
        (table(body=SENTENCES), ("txt",), 'no column "txt". Choose from: "body"'),
    ],
)
def test_a_doubtful_choice_lists_the_columns(sample, named, message):
    with pytest.raises(InputError, match=message):
        FieldChooser(ReadOptions(named), several_files=False).choose(sample, Notices("a.csv"))
