"""Corpora with a class to withhold and a corner to move, and checks that hold after any change."""

import csv
import random
from collections import Counter

from peakmeans import PeakMeans
from tests.helpers import COMMON, corpus, read_csv

PARKING = ["parking", "garage", "permit", "towed", "meter", "ticket", "curb", "valet"]
WEATHER = ["storm", "rain", "flood", "thunder", "forecast", "wind", "snow", "frost", "cloud", "drizzle"]


def about(words, count, seed=0, beside=COMMON):
    rng = random.Random(seed)
    return [" ".join(rng.choices(words, k=7) + rng.choices(beside, k=3)) for _ in range(count)]


def texts_of(count, seed):
    return corpus(count, seed, noise=0.15)[0]


def write_csv(path, texts, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text", *columns], *zip(texts, *columns.values(), strict=True)])
    return path


def rows_in(folder):
    return read_csv(folder / "assignments.csv")


def assert_whole(folder, texts):
    """The tables count the rows, the rows are what the saved model predicts, and subtopics lie in their topics."""
    rows, topics, model = rows_in(folder), read_csv(folder / "clusters.csv"), PeakMeans.load(folder / "model.npz")
    predicted, sizes = model.assign(texts), Counter(row["cluster"] for row in rows)
    assert len({row["row"] for row in rows}) == len(texts)
    assert [int(row["cluster"]) for row in rows] == predicted["cluster"].tolist()
    assert [row["unfamiliar"] == "True" for row in rows] == predicted["unfamiliar"].tolist()
    assert [int(topic["size"]) for topic in topics] == [sizes[topic["cluster"]] for topic in topics]
    names = {topic["cluster"]: topic["name"] for topic in topics}
    assert all(row.get("topic", "") == names.get(row["cluster"], "") for row in rows)
    if model.subtopics_:
        assert [int(row["subtopic"]) for row in rows] == predicted["subtopic"].tolist()
        pairs = Counter((int(row["subtopic"]), int(row["cluster"])) for row in rows if row["cluster"] != "-1")
        assert pairs == {(one["subtopic"], one["cluster"]): one["size"] for one in model.subtopics_ if one["size"]}
