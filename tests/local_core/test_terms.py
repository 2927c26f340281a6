"""The terms of the published methods. Saved models depend on these rules."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_core.data.block_maker import BlockMaker, InputForm
from local_core.data.documents import Documents
from local_core.text.schemes import analyzer_for
from local_core.text.settings import TermSettings
from local_core.text.word_scheme import WordAnalyzer

DEFAULTS = TermSettings.create()


def words(text, terms=DEFAULTS):
    return analyzer_for(terms).word_sequences([text])[0]


def keys(*texts):
    blanks = [""] * len(texts)
    return BlockMaker(InputForm(DEFAULTS))(Documents(blanks, blanks, list(texts))).keys.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("学习C、C++和C#语言", ["学习", "c", "c++", "c#", "语言"]),
        ("５Ｇ手机和N95口罩", ["5g", "手机", "n95", "口罩"]),
        ("我的猫，他的股", ["猫", "股"]),
        ("Café naïve cafe\u0301 ZÜRICH", ["café", "naïve", "café", "zürich"]),
        ("the end.Next chapter", ["end", "next", "chapter"]),
        ("computer AI web research", ["computer", "ai", "web", "research"]),
        ("John's dog didn't bark; it’s 2024", ["john", "dog", "bark"]),
        ('<p class="big">Tea&nbsp;&amp; cake</p><br/>&lt;b&gt;jam', ["tea", "cake", "jam"]),
        ("<style>p {color: red}</style><script>var x</script><!-- note -->tea", ["tea"]),
        ("tea https://shop.example/cart?item=7。蛋糕 www.example.org/jam", ["tea", "蛋糕"]),
        ("cost <budget and profit> loss", ["cost", "budget", "profit", "loss"]),
        ("NaN !!! 😀 的 \0", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("台湾经济发展迅速", "臺灣經濟發展迅速"),
        ("软件 网络 鼠标", "軟體 網路 滑鼠"),
        ("文件 程序 档案", "文件 程序 檔案"),
        ("效果显著", "效果顯著"),
        ("iPhone15 5G", "ｉＰｈｏｎｅ１５　５Ｇ"),
        ("大学", "\u2f24学"),
        ("running dogs", "The dog runs!\r\n"),
    ],
)
def test_spellings_that_give_the_same_terms(one, other):
    first, second = keys(one, other)
    assert first == second != 0


@pytest.mark.parametrize("segmenter", ["rjieba", "jieba"])
def test_the_users_lists(segmenter):
    terms = TermSettings.create(["Ｔｅａ", "蘋果"], ["峰值均值 5 n", "A股", "machine learning", "us"], segmenter)
    text = "tea 苹果，峰值均值和A股 Machine Learning bus US"
    assert words(text, terms) == ["峰值均值", "a股", "machine learning", "bus", "us"]
    assert "峰值均值" not in words(text)


def test_a_stop_word_stops_its_other_forms():
    assert words("tickets ticket ticketing refund", TermSettings.create(["ticket"])) == ["refund"]


def test_a_stop_word_that_would_be_cut_apart_is_stopped_whole():
    terms = TermSettings.create(["[捂脸]", "customer service", "此用户", "tea, jam", "."])
    assert words("捂脸[捂脸] Customer Service service 此用户用户 tea jam", terms) == ["捂脸", "service", "用户"]


PIECES = st.sampled_from([*"的猫股軟體医院aZé5Ｇ+#' .,。\n\0<>&\ud800😀", "the ", "dogs ", "<b>", "&amp;", "n't"])
TEXTS = st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=5)


@given(TEXTS)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_a_text_has_the_same_terms_in_any_batch(texts):
    assert keys(*texts) == [keys(text)[0] for text in texts]


def test_forgetting_words_changes_no_count(monkeypatch):
    monkeypatch.setattr("local_core.text.analyzer._MOST_REMEMBERED", 2)
    analyzer = WordAnalyzer(DEFAULTS)
    for text in ("tea cake jam tea", "jam toast", "tea tea"):
        found = analyzer.count_words([text])
        assert dict(zip(found.words, found.counts.toarray()[0], strict=True)) == Counter(text.split())
