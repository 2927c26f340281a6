"""Labelled samples, prepared once for any number of methods."""

import csv
import functools
import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from local_core.data.block_maker import InputForm
from local_core.data.blocks import Block
from local_core.methods.base import Corpus, Method
from local_core.methods.baselines.euclidean import Projection
from local_core.methods.corpus import gather_corpus
from local_core.text.settings import TermSettings
from peakmeans.evaluation.comparison import RememberingMachine, Standing, run_method
from peakmeans.readers.inputs import Input

SHAPES = ("aggregation", "compound", "flame", "jain", "pathbased", "r15", "spiral")

Record = dict[str, str]


@functools.lru_cache(maxsize=1)
def read_corpus(folder: Path, name: str) -> list[Record]:
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        return list(map(orjson.loads, file))


def draw(records: Sequence[Record], size: int, seed: int) -> list[Record]:
    return [records[at] for at in np.random.default_rng(seed).choice(len(records), size, replace=False)]


def draw_balanced(records: Sequence[Record], per_class: int, seed: int, classes: Iterable[str] = ()) -> list[Record]:
    labels = classes or sorted({record["label"] for record in records})
    groups = ([record for record in records if record["label"] == label] for label in labels)
    return [record for group in groups for record in draw(group, per_class, seed)]


@dataclass
class FoldedSample:
    machine: RememberingMachine
    form: InputForm
    truth: list[str]

    @classmethod
    def of(cls, rows: object, truth: Iterable[str]) -> "FoldedSample":
        source = Input.in_memory(rows)
        form = source.form(TermSettings.create(), None)
        return cls(RememberingMachine(1, source.batches), form, list(truth))

    @classmethod
    def of_texts(cls, records: Sequence[Record]) -> "FoldedSample":
        return cls.of([record["text"] for record in records], (record["label"] for record in records))

    @classmethod
    def of_shape(cls, folder: Path, name: str) -> "FoldedSample":
        with (folder / "shapes" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return cls.of(np.array([[row["x"], row["y"]] for row in rows], float), (row["label"] for row in rows))

    @property
    def k(self) -> int:
        return len(set(self.truth))

    def run(self, method: Method, n_seeds: int = 1) -> Standing:
        return Standing(method.name, run_method(self.machine, self.form, method, self.truth, n_seeds))

    def best_of(self, methods: Iterable[Method]) -> Standing:
        """The setting with the best ARI: a choice made by the true labels."""
        return max(map(self.run, methods), key=lambda standing: standing.mean("ari"))

    def corpus(self, method: Method) -> tuple[Corpus, np.ndarray]:
        """What the method would be given to fit, and the class of each of those rows."""
        data = self.machine.read(method.block_maker(self.form))
        corpus = gather_corpus(self.machine, data, method)

        def usable(block: Block) -> np.ndarray:
            return np.isin(np.arange(len(block)), corpus.vocabulary.features(block)[0])

        ids, kept = (np.concatenate(list(map(part, data))) for part in (lambda block: block.ids, usable))
        return corpus, np.array(self.truth)[kept][np.argsort(ids[kept], kind="stable")]

    def in_lsa(self, dims: int) -> "FoldedSample":
        """The usable documents as unit LSA rows, so that many settings can share one decomposition."""
        corpus, truth = self.corpus(Method())
        return FoldedSample.of(Projection.fit(corpus, dims).points(corpus.sample), truth)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"

    print(title, "", line(header), "|" + "---|" * len(header), *map(line, rows), "", sep="\n", flush=True)


def mean_of(standings: Iterable[Standing], measure: str) -> float:
    return float(np.mean([standing.mean(measure) for standing in standings]))
