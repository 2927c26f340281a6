"""What a search finds and marks."""

import json
import random
import re

import pytest

from local_core.errors import InputError
from peakmeans.project.folder import Folder
from peakmeans.workbench import index
from peakmeans.workbench import search as passages
from peakmeans.workbench.search import Query
from peakmeans.workbench.selection import Filters, Selection, Snapshot
from tests.helpers import cluster, run
from tests.peakmeans.workbench.conftest import files_holding

TEXTS = {
    "ice": "No ICE in my drink",
    "police": "The police gave nice service",
    "parcels": "Two parcels were delayed",
    "parcel": "My parcel didn't arrive, and the customer's café is shut",
    "copy of parcel": "My parcel didn't arrive, and the customer's café is shut",
    "exam": "今年高考作文题目",
    "apart": "成绩提高，考试顺利",
    "taiwan": "這個軟體的網路很慢，高考報名失敗",
    "mixed": "Ａ３区的iPhone坏了😀",
    "code": "C++ is not C# #help",
    "-7": "",
    "broken": "half \ud83d a pair \0 NEAR(x)",
}


def searcher(place, texts, ids):
    lines = (json.dumps({"id": name, "text": text}) for name, text in zip(ids, texts, strict=True))
    (place / "bbc.jsonl").write_text("\n".join(lines))
    project = Folder(cluster(place / "bbc.jsonl", place / "out", "-k", 1)).read()
    snapshot = Snapshot(project)
    found = index.TextIndex(project, snapshot.catalogue.numbers)
    return lambda typed: [ids[number - 1] for number in Selection(snapshot, found, Filters.of({"q": typed})).numbers]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    ids = [f"#{name}" if name != "-7" else name for name in TEXTS]
    return searcher(tmp_path_factory.mktemp("search"), list(TEXTS.values()), ids)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ice", "ice"),
        ("parcel", "parcels,parcel,copy of parcel"),
        ("DELAY parcel", "parcels"),
        ("parcel -delays", "parcel,copy of parcel"),
        ("ice OR police", "ice,police"),
        ("drink OR service nice", "police"),
        ('"nice service"', "police"),
        ("“service nice”", ""),
        ('"nice serv', ""),
        ("nice - service", "police"),
        ("cafe customer", "parcel,copy of parcel"),
        ("not arrived", "parcel,copy of parcel"),
        ('"did not arrive"', "parcel,copy of parcel"),
        ("高考", "exam,taiwan"),
        ("高", "exam,apart,taiwan"),
        ("考作文题", "exam"),
        ("提高，考试", "apart"),
        ("題目", "exam"),
        ("报名　失败", "taiwan"),
        ("软件", "taiwan"),
        ("軟體", "taiwan"),
        ("a3区 IPHONE", "mixed"),
        ("😀", "mixed"),
        ("c++", "code"),
        ("c", ""),
        ("help", "code"),
        ("bbc", ""),
        ("jsonl", ""),
        ("bbc.jsonl:2", "police"),
        ("#Copy of parcel", "copy of parcel"),
        ("NEAR(x)", "broken"),
        ("written:ice", ""),
        ("*", ""),
    ],
)
def test_a_search_finds_exactly(search, typed, expected):
    assert ",".join(name[1:] for name in search(typed)) == expected


def test_an_id_that_starts_with_a_minus_is_found_in_quotes(search):
    assert search('"-7"') == ["-7"]


def test_any_han_substring_finds_and_marks_what_a_scan_does(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices("高考大学生， a1", k=rng.randint(0, 30))) for _ in range(300)]
    search = searcher(tmp_path, texts, [f"d{at}" for at in range(300)])
    for typed in {"".join(rng.choices("高考大学生", k=rng.randint(1, 4))) for _ in range(60)}:
        assert search(typed) == [f"d{at}" for at, text in enumerate(texts) if typed in text]
        assert all(bool(Query.of(typed).matches(text)) == (typed in text) for text in texts)


@pytest.mark.parametrize(
    ("typed", "name", "marked"),
    [
        ("ice nice", "police", ["nice"]),
        ("delay parcel", "parcels", ["parcels", "delayed"]),
        ('"not arrive" cafe', "parcel", ["'t arrive", "café"]),
        ("软件 报名", "taiwan", ["軟體", "報名"]),
        ("a3区 😀", "mixed", ["Ａ３区", "😀"]),
        ("c++", "code", ["C++"]),
    ],
)
def test_matches_are_marked_as_they_were_written(typed, name, marked):
    pieces = passages.whole(TEXTS[name], Query.of(typed))
    assert "".join(pieces) == TEXTS[name]
    assert pieces[1::2] == marked


@pytest.mark.parametrize("before", [0, 60, 100, 500, 1000])
def test_an_excerpt_shows_the_first_match_between_whole_words(before):
    pieces, is_cut = passages.excerpt("filler " * before + "needle " + "filler " * (1000 - before), Query.of("needle"))
    assert is_cut
    assert pieces[1::2] == ["needle"]
    assert re.fullmatch(r"(… )?(filler |needle ){50,80}(…|filler|needle)", "".join(pieces))


def test_an_overlong_search_is_refused():
    with pytest.raises(InputError, match="500 characters"):
        Query.of("word " * 101)


def test_the_index_is_kept_until_its_rules_change(open_tab, folder, monkeypatch):
    open_tab(folder).close()
    monkeypatch.setattr(passages, "index_entry", lambda text: ("anything", ""))
    tab = open_tab(folder)
    assert tab.get("documents", q="anything")["total"] == 0
    tab.close()
    monkeypatch.setattr(index, "_RULES", 0)
    assert open_tab(folder).get("documents", q="anything")["total"] == 240


def test_a_text_that_is_forgotten_while_it_is_indexed_is_not_written(open_tab, folder, monkeypatch):
    def entries(batch, original=index._entries):
        assert run("forget", folder, "--id", "T0-3") == 0
        return original(batch)

    monkeypatch.setattr(index, "_entries", entries)
    with pytest.raises(InputError, match="Another command has changed"):
        open_tab(folder)
    assert files_holding("zeppelin", folder) == []
