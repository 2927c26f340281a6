"""False and true findings, and what dates cost: python -m benchmarks.trends CORPORA [shuffles|incidents|speed]..."""

import argparse
import csv
import datetime
import gzip
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import peakmeans
from benchmarks.paper.data import print_table
from local_core.data.documents import Documents
from local_core.trends.analysis import find_trends
from local_core.trends.findings import Finding
from local_core.trends.tally import Tally, facet_columns
from peakmeans.readers.inputs import Input
from peakmeans.readers.sources import ReadOptions

_PETITIONS = "exports/petitions_2019.csv.gz"
_TABLES: dict[str, dict[str, Any]] = {
    _PETITIONS: {"text_columns": ("留言主题", "留言详情"), "by": ("点赞数",)},
    "messages/airline.jsonl.gz": {"by": ("airline",)},
    "messages/petitions.jsonl.gz": {"by": ("label",)},
    "exports/hotel_reviews.csv.gz": {"by": ("liked",)},
}
_SHUFFLES, _ROWS = 1000, 100_000
_SPELLINGS = ("%Y-%m-%dT%H:%M:%S+08:00", "%Y年%m月%d日 %H:%M", "%d %b %Y %H:%M:%S", "%d/%m/%Y %H:%M:%S")


@dataclass
class Sorted:
    documents: Documents
    topics: np.ndarray
    subtopics: np.ndarray
    parents: np.ndarray

    @classmethod
    def of(cls, path: Path, options: dict[str, Any]) -> "Sorted":
        result = peakmeans.cluster(path, **options)
        topics, subtopics = (np.array([row[name] for row in result.assignments]) for name in ("cluster", "subtopic"))
        parents = np.array([row["cluster"] for row in result.subtopics])
        return cls(Documents.concatenate(Input.of(path, ReadOptions(**options)).read()), topics, subtopics, parents)

    def findings(self, order: np.ndarray) -> list[Finding]:
        """The topics never depend on dates or groups, so they need not be fitted again."""
        placed = {"node": self.subtopics[order], "unfamiliar": np.zeros(len(order), bool)}
        tally = Tally.of(facet_columns(self.documents) | placed)
        subtopics = tally.nodes(outliers=False)
        breakdown = tally.breakdown(np.append(self.parents, -1)[subtopics], subtopics)
        return find_trends(breakdown, self.parents.max() + 1, self.parents).findings


def shuffles(folder: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for name, options in _TABLES.items():
            found, rng = Sorted.of(folder / name, options), np.random.default_rng(0)
            n = len(found.topics)
            n_alarms = sum(bool(found.findings(rng.permutation(n))) for _ in range(_SHUFFLES))
            yield [name, n, len(found.parents), len(found.findings(np.arange(n))), n_alarms]

    header = ["table", "documents", "subtopics", "findings as it is", f"of {_SHUFFLES:,} shuffles, those with any"]
    print_table("Shuffled dates and groups", header, rows())


def incidents(folder: Path) -> None:
    found = Sorted.of(folder / _PETITIONS, {"text_columns": _TABLES[_PETITIONS]["text_columns"]})
    findings = found.findings(np.arange(len(found.topics)))

    def rows() -> Iterator[list[object]]:
        for word in ("伊景园", "搅拌站"):
            named = found.subtopics[[word in text for text in found.documents.texts]]
            part = np.bincount(named[named >= 0]).argmax()
            for rank, one in enumerate(findings, 1):
                if one.cluster == found.parents[part] and one.subtopic in (None, part):
                    level = "topic" if one.subtopic is None else "subtopic"
                    yield [word, level, one.kind, one.start, one.end, one.share, one.other_share, rank]

    header = ["incident", "its", "finding", "from", "to", "share", "otherwise", f"rank of {len(findings)}"]
    print_table("Incidents in petitions_2019", header, rows())


def speed(folder: Path) -> None:
    with gzip.open(folder / "exports/takeaway_reviews.csv.gz", "rt", encoding="utf-8-sig", newline="") as file:
        texts = [record["review"] for record in csv.DictReader(file)]
    times = [datetime.datetime(2023, 1, 1) + datetime.timedelta(seconds=631 * n) for n in range(_ROWS)]

    def seconds(path: Path, **options: Any) -> float:
        start = time.process_time()
        assert sum(map(len, Input.of(path, ReadOptions(**options)).read())) == _ROWS
        return time.process_time() - start

    def rows(path: Path) -> Iterator[list[object]]:
        for spelling in _SPELLINGS:
            with path.open("w", encoding="utf-8", newline="") as file:
                cells = ((moment.strftime(spelling), texts[at % len(texts)]) for at, moment in enumerate(times))
                csv.writer(file).writerows([("created", "text"), *cells])
            yield [times[-1].strftime(spelling), seconds(path, no_dates=True), seconds(path)]

    with tempfile.TemporaryDirectory() as scratch:
        header = ["spelling", "without dates", "with dates"]
        print_table(f"CPU seconds to read {_ROWS:,} rows", header, rows(Path(scratch, "rows.csv")))


def main() -> None:
    parts = {part.__name__: part for part in (shuffles, incidents, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the corpora")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args.folder)


if __name__ == "__main__":
    main()
