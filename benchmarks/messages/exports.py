"""Real tables without classes: two known incidents, and complaints whose keywords are there to be read."""

import csv
import gzip
from pathlib import Path

import numpy as np

from benchmarks.messages.contestants import fitted
from benchmarks.messages.labelled import Bench
from benchmarks.paper.data import print_table

_INCIDENTS = ("伊景园", "搅拌站")


def _records(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _incident_row(word: str, texts: list[str], subtopics: np.ndarray) -> list[object]:
    mentions = np.array([word in text for text in texts])
    members = subtopics == np.bincount(subtopics[mentions & (subtopics >= 0)]).argmax()
    return [word, mentions.sum(), members.sum(), members[mentions].mean(), mentions[members].mean()]


def exports(bench: Bench) -> None:
    petitions = _records(bench.folder / "exports/petitions_2019.csv.gz")
    texts = [f"{record['留言主题']}\n{record['留言详情']}" for record in petitions]
    model = fitted(texts)
    subtopics = model.subtopic_labels_
    header = ["incident", "messages that name it", "size of its subtopic", "recall", "precision"]
    print_table("Incidents in petitions_2019", header, (_incident_row(word, texts, subtopics) for word in _INCIDENTS))

    reviews = _records(bench.folder / "exports/takeaway_reviews.csv.gz")
    model = fitted([record["review"] for record in reviews if record["liked"] == "0"])
    rows = ([size, " ".join(keywords)] for size, keywords in zip(model.sizes_, model.keywords_, strict=True))
    print_table("Takeaway complaints: no topic should read as praise", ["size", "keywords"], rows)
