"""The report in Chromium. Every test also fails on a network request or a console message."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from peakmeans.cli import main
from peakmeans.io.model_file import load_model

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples" / "sample.csv"
FRUIT = ["apple pear juice", "apple pear tart", "pear juice, apple tart", "ripe apple juice", "ripe pear tart"]
TRAINS = ["train ticket delay", "train station delay", "station ticket", "late train ticket", "late at the station"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    pages, faults = [], []

    def open_report(folder, **options):
        page, address = browser.new_page(**options), (folder / "report.html").as_uri()
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []


def cluster(folder, *arguments):
    assert main(["cluster", *map(str, arguments), "-o", str(folder)]) == 0
    return folder


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_texts(path, texts):
    return write_csv(path, ["id", "text"], enumerate(texts))


def write_numbers(path, n_rows, n_columns):
    points = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return write_csv(path, [f"x{column}" for column in range(n_columns)], points.tolist())


def open_every_topic(page):
    page.evaluate("document.querySelectorAll('details').forEach((row) => { row.open = true; })")
    page.locator(".inside").nth(page.locator("details").count() - 1).wait_for(state="attached")


def is_sound(page):
    """No missing value shows, and nothing makes the page scroll sideways."""
    markup = page.inner_html("main") + page.inner_html("header")
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return fits and not any(word in markup for word in ("NaN", "undefined", "Infinity", "[object"))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return cluster(tmp_path_factory.mktemp("sample"), SAMPLE, "-k", 6)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_section_is_drawn(visit, sample, width, scheme):
    page = visit(sample, viewport={"width": width, "height": 800}, color_scheme=scheme)
    open_every_topic(page)
    assert page.inner_text("h1") == "6 topics in 120 documents"
    assert page.locator("details .documents li").count() == 60
    assert [page.locator(part).count() for part in (".island", ".place", ".leaf", ".branch")] == [6, 6, 6, 5]
    assert page.locator("#decision .peaks").is_visible() and page.locator("#zeta .peaks").is_visible()
    assert "sample of" not in page.inner_text("body")
    assert is_sound(page)
    red = page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (red < 128) == (scheme == "dark")


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("光猫", ["光猫"]),
        ("ＰＡＳＳＷＯＲＤ reset", ["password", "reset"]),
        ('"credit card"', ["credit card"]),
        ("(.*", ["(.*"]),
    ],
)
def test_search_finds_what_the_input_holds(visit, sample, query, terms):
    page = visit(sample)
    page.fill("#query", query)
    texts = [row["text"] for row in csv.DictReader(SAMPLE.read_text("utf-8").splitlines())]
    expected = [text for text in texts if all(term in text.lower() for term in terms)]
    assert sorted(page.locator("#results p").all_inner_texts()) == sorted(expected)
    assert {mark.lower() for mark in page.locator("#results mark").all_inner_texts()} == set(terms if expected else [])


def test_search_finds_an_id_and_traditional_text(visit, tmp_path):
    rows = [("A-007", "網路斷線了"), ("B-008", "網路很慢"), ("C-009", "退貨退款")]
    page = visit(cluster(tmp_path / "out", write_csv(tmp_path / "in.csv", ["id", "text"], rows), "-k", 2))
    for query, expected in [("a-007", "網路斷線了"), ("退货", "退貨退款"), ("退貨", "退貨退款")]:
        page.fill("#query", query)
        assert page.locator("#results p").all_inner_texts() == [expected]


def test_the_keyboard_opens_a_topic_and_searches_its_keyword(visit, sample):
    page = visit(sample)
    for _ in range(page.locator("nav a").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    keyword = page.locator("#topic-0 .chips button").first.inner_text()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.input_value("#query").strip('"') == keyword
    assert set(page.locator("#results .badge").all_inner_texts()) == {"0"}
    assert page.locator("#map-chart g.faded").count() == 5


def test_a_dot_on_the_map_shows_its_document_and_opens_its_topic(visit, sample):
    page = visit(sample)
    x, y = page.locator("#map-chart .dots").nth(3).get_attribute("d").split("h0")[0][1:].split()
    page.click("#map-chart svg", position={"x": float(x), "y": float(y)})
    assert "sample.csv:" in page.inner_text("#map-reading")
    assert page.inner_text("#map-reading .badge") == page.inner_text("details[open] summary .badge") == "3"


def test_cutting_the_tree_sets_the_command(visit, sample):
    page = visit(sample)
    page.fill("#cut", "2")
    assert page.locator(".branch.joined").count() == 4
    assert page.inner_text("#edit-coarsen code").endswith("--coarsen 2")


@pytest.mark.parametrize(("kind", "n_topics"), [("name", 6), ("merge", 5), ("coarsen", 3), ("split", 7)])
def test_the_commands_run_in_a_shell_as_shown(visit, tmp_path, monkeypatch, kind, n_topics):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "客服 $HOME's.csv")
    folder = cluster(tmp_path / "结果 100% & a+b", "客服 $HOME's.csv", "-k", 6, "--no-text")
    page, name = visit(folder), 'Ann\'s "$(echo 退款)" `x`!'
    page.fill("#name-text", name)
    script = f'peakmeans() {{ "{sys.executable}" -m peakmeans "$@"; }}; ' + page.inner_text(f"#edit-{kind} code")
    subprocess.run(["sh", "-c", script], check=True, env={**os.environ, "PYTHONPATH": str(ROOT)})
    edited = folder.with_name(f"{folder.name}-edited")
    assert (len(load_model(edited).topics.names), load_model(edited).topics.names[0]) == (n_topics, name)
    page = visit(edited)
    assert page.inner_text("#topic-0 strong") == name
    assert "edited after fitting" in page.inner_text("#evidence")
    assert "text was left out" in page.inner_text("header")


def test_markup_stays_text(visit, tmp_path):
    markup = "</script><!--<script><b id=bold>&amp; $style ${script}"
    rows = [(markup, f"{text} {markup}") for text in FRUIT + TRAINS]
    source = write_csv(tmp_path / "<b id=bold>.csv", ["id", "text"], rows)
    first, named = cluster(tmp_path / "first", source, "-k", 2, "--keep-boilerplate"), tmp_path / "named"
    assert main(["edit", str(first), str(source), "--name", f"0={markup}", "-o", str(named)]) == 0
    page = visit(named)
    open_every_topic(page)
    page.fill("#query", "<b")
    assert page.locator("#bold").count() == 0
    assert page.inner_text("#source") == source.name
    assert page.inner_text("#topic-0 strong") == markup
    assert page.locator("#results p").first.inner_text().endswith(markup)
    assert f"id {markup}" in page.inner_text("#results")


def test_one_document(visit, tmp_path):
    page = visit(cluster(tmp_path / "out", write_texts(tmp_path / "in.csv", FRUIT[:1])))
    assert page.inner_text("h1") == "1 topic in 1 document"
    assert page.inner_text("#topic-0 .documents p") == FRUIT[0]
    assert page.is_hidden("#edit-merge") and page.is_hidden("#tree-card")
    assert is_sound(page)


def test_documents_without_a_topic_are_counted(visit, tmp_path):
    page = visit(cluster(tmp_path / "out", write_texts(tmp_path / "in.csv", [*FRUIT, "", "!!!", *TRAINS]), "-k", 2))
    open_every_topic(page)
    assert "2 documents: empty" in page.inner_text("#topic--1")
    assert is_sound(page)


def test_the_evidence_for_a_chosen_k(visit, tmp_path):
    page = visit(cluster(tmp_path, SAMPLE))
    assert page.text_content("#choice .legend") == f"● chosen: {load_model(tmp_path).n_clusters}"
    assert is_sound(page)


def test_many_topics_in_a_sample(visit, tmp_path):
    source = write_numbers(tmp_path / "in.csv", 7000, 6)
    page = visit(cluster(tmp_path / "out", source, "-k", 150, "--method", "spherical", "--n-init", 1, "--max-iter", 3))
    assert "show a sample of" in page.inner_text("header")
    assert page.locator("details:visible").count() == 15
    page.click("#all-topics")
    assert [page.locator(part).count() for part in ("details:visible", ".island", ".leaf")] == [150] * 3
    assert is_sound(page)


@pytest.mark.parametrize("method", [["-k", 3], ["-k", 3, "--method", "cfsfdp"], ["--method", "dbscan"]])
def test_two_columns_of_numbers_get_no_map(visit, tmp_path, method):
    page = visit(cluster(tmp_path / "out", write_numbers(tmp_path / "in.csv", 200, 2), *method))
    open_every_topic(page)
    assert page.is_hidden("#map-card") and "only the direction" in page.inner_text("#map")
    assert page.inner_text("#topic-0 strong") == "Cluster 0"
    assert is_sound(page)


def test_outliers_can_be_browsed(visit, tmp_path):
    rows = [[1 + step / 100, 1, 0, 0] for step in range(30)] + [[-9, 0, 5, 0], [0, -9, 0, 5]]
    source = write_csv(tmp_path / "in.csv", list("abcd"), rows)
    page = visit(cluster(tmp_path / "out", source, "--method", "dbscan", "--eps", 0.5))
    page.click("#topic--1 summary")
    page.click("text=Browse the outliers")
    assert page.inner_text("#search-count") == "2 documents"
    assert is_sound(page)
