"""What a search finds and marks."""

import random
import re

import numpy as np
import pytest

from local_core.data.documents import Documents
from local_core.errors import InputError
from peakmeans.workbench import search as passages
from peakmeans.workbench.catalogue import Catalogue, Labels, heirs
from peakmeans.workbench.index import TextIndex
from peakmeans.workbench.search import Query
from peakmeans.workbench.selection import Filters, Selection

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


def searcher(texts, ids):
    index, n = TextIndex(None), len(texts)
    documents = Documents([f"bbc.csv:{number}" for number in range(2, n + 2)], ids, texts)
    catalogue = Catalogue.read(lambda: [documents], index.fill, None)
    labels = Labels.of([{"cluster": [0] * n, "score": [1] * n, "unfamiliar": [False] * n, "also": [[]] * n}])
    return lambda typed: [ids[at] for at in Selection(catalogue, labels, index, Filters.of({"q": typed})).positions]


@pytest.fixture(scope="module")
def search():
    return searcher(list(TEXTS.values()), [f"#{name}" if name != "-7" else name for name in TEXTS])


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
        ("csv", ""),
        ("bbc.csv:3", "police"),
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


def test_any_han_substring_finds_and_marks_what_a_scan_does():
    rng = random.Random(0)
    texts = ["".join(rng.choices("高考大学生， a1", k=rng.randint(0, 30))) for _ in range(300)]
    search = searcher(texts, [f"d{at}" for at in range(300)])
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


def test_the_index_is_kept_and_forgets_texts_that_left_the_input(tmp_path):
    path = tmp_path / "index"

    def numbers(*texts):
        index = TextIndex(path)
        found = index.fill(lambda: [list(texts)]).tolist()
        index.close()
        return found

    assert numbers("first", "secret", "first") == [0, 1, 0]
    assert numbers("third", "secret", "first") == [2, 1, 0]
    assert b"secret" in path.read_bytes()
    assert numbers("third", "first") == [0, 1]
    assert b"secret" not in path.read_bytes()
    path.write_bytes(b"damaged" * 1000)
    assert numbers("first") == [0]


def test_a_topic_is_followed_to_where_most_of_it_went():
    assert heirs(np.array([0, 0, 0, 1, 3, 3, -1]), np.array([2, 2, 0, -1, 1, 1, 0, 2]), 4, 3) == [2, -1, -1, 1]
    assert heirs(np.array([0, 0]), np.array([0, 0]), 2, 3) == [0, 1]
    assert heirs(np.array([0, 1]), np.array([1, 1]), 2, 2) == [0, 1]
