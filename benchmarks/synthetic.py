"""python -m benchmarks.synthetic CORPUS.jsonl.gz N OUTPUT.jsonl

Makes N distinct documents by recombining sentences within each class. Their topics are cleaner than real ones, so
they serve to measure time and memory, never quality.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson
from xxhash import xxh3_64_intdigest

from benchmarks.paper.data import Record, read_corpus

_SENTENCE_END = re.compile(r"(?<=[。！？\n])|(?<=[.!?] )")


def _pieces(text: str) -> list[str]:
    """Sentences; a text of one sentence, such as a headline, is cut in two so that it can be recombined."""
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    middle = max(text.find(" ", len(text) // 2) + 1, len(text) // 2)
    return sentences if len(sentences) > 1 else [text[:middle], text[middle:] + " "]


def synthesise(records: Sequence[Record], size: int, seed: int = 0) -> Iterator[Record]:
    """Each new document takes its class and its number of sentences from a real one."""
    rng, sentences, shapes = random.Random(seed), defaultdict(list), []
    for record in records:
        pieces = _pieces(record["text"])
        sentences[record["label"]] += pieces
        shapes.append((record["label"], len(pieces)))
    seen: set[int] = set()
    for _ in range(100 * size):
        label, length = rng.choice(shapes)
        text = "".join(rng.choices(sentences[label], k=length))
        if (key := xxh3_64_intdigest(text.encode())) not in seen:
            seen.add(key)
            yield {"id": str(len(seen)), "label": label, "text": text}
        if len(seen) == size:
            return
    raise ValueError(f"These sentences make only {len(seen):,} distinct documents.")


def write_synthetic(corpus: Path, size: int, output: Path) -> Path:
    records = read_corpus(corpus.parent, corpus.name.removesuffix(".jsonl.gz"))
    with output.open("wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in synthesise(records, size))
    return output


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("size", type=int)
    parser.add_argument("output", type=Path)
    write_synthetic(**vars(parser.parse_args()))
