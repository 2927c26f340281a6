"""python -m benchmarks.features CORPUS_FOLDER [SIZE]...

Each feature through the command line and through Python, beside the sIB pipeline on the same documents.
"""

import argparse
import csv
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from benchmarks.formats import WRITERS
from benchmarks.measure import Cost, measure
from benchmarks.paper.data import Record, read_corpus
from benchmarks.synthetic import synthesise
from benchmarks.workbench import serving

PEAKMEANS = Path(sys.executable).with_name("peakmeans")
CORPUS, K, BATCH_SIZE = "agnews", 4, 1000
ENCODER = "Xenova/all-MiniLM-L6-v2"
_FOOTER = " This message is confidential and intended only for the addressee. If you got it in error, please delete it."


def write_inputs(folder: Path, records: list[Record], batch: list[Record]) -> None:
    rng = random.Random(0)
    dated = [
        record | {"date": f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", "region": rng.choice("ABCDEFGH")}
        for record in records
    ]
    signed = [record | {"text": record["text"] + _FOOTER * (rng.random() < 0.6)} for record in records]
    for name, some in (("plain", records), ("dated", dated), ("signed", signed), ("batch", batch)):
        (folder / f"{name}.jsonl").write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in some))
    with (folder / "guide.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("topic", "text"), *((record["label"], record["text"]) for record in batch[:20])])


def features(folder: Path) -> dict[str, tuple[list[object], str]]:
    """Each one's arguments for the command, and its call in Python. The first makes the others' folder."""
    plain, dated, signed, batch = (str(folder / f"{name}.jsonl") for name in ("plain", "dated", "signed", "batch"))
    base, out, guide = (str(folder / name) for name in ("base", "out", "guide.csv"))
    fit, call = ["-k", K, "-o", out], f"{K}, output={out!r}"
    return {
        "cluster": (["cluster", plain, "-k", K, "-o", base], f"cluster({plain!r}, {call})"),
        "with a guide": (["cluster", plain, "--guide", guide, *fit], f"cluster({plain!r}, {call}, guide={guide!r})"),
        "with dates and groups": (
            ["cluster", dated, "--by", "region", *fit],
            f"cluster({dated!r}, {call}, by='region')",
        ),
        "with footers": (["cluster", signed, *fit], f"cluster({signed!r}, {call})"),
        "with an encoder": (
            ["cluster", plain, "--encoder", ENCODER, *fit],
            f"cluster({plain!r}, {call}, encoder={ENCODER!r})",
        ),
        f"update with {BATCH_SIZE:,}": (["update", base, batch, "-o", out], f"update({base!r}, {batch!r}, {out!r})"),
        "name": (["edit", base, "--name", "0=A", "-o", out], f"edit({base!r}, output={out!r}, names={{0: 'A'}})"),
        "move": (["edit", base, "--move", "7=1", "-o", out], f"edit({base!r}, output={out!r}, moves={{'7': 1}})"),
    }


def _timed(arguments: list[object], call: str) -> list[Cost]:
    return [measure(PEAKMEANS, *arguments), measure(sys.executable, "-c", f"import peakmeans; peakmeans.{call}")]


def costs(folder: Path, texts: list[str]) -> Iterator[tuple[str, Sequence[Cost | None]]]:
    """Those of each feature's command and of its call in Python; None where it has no such thing."""
    for name, (arguments, call) in features(folder).items():
        yield name, _timed(arguments, call)
    with serving(folder / "base") as (_, first_start):
        yield "the workbench's first start", [first_start, None]
    out, frame = str(folder / "out"), f"pandas.read_json({str(folder / 'plain.jsonl')!r}, lines=True)"
    program = f"import pandas, peakmeans; peakmeans.cluster({frame}, {K}, output={out!r})"
    yield "from a data frame", [None, measure(sys.executable, "-c", program)]
    for name, write in WRITERS.items():
        with tempfile.TemporaryDirectory() as place:
            source = str(write(Path(place), texts))
            arguments: list[object] = ["cluster", source, "-k", K, "-o", out]
            yield f"from {name}", _timed(arguments, f"cluster({source!r}, {K}, output={out!r})")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[1000, 100_000])
    args = parser.parse_args()
    print("| documents | run | command | Python | peak MB | against sIB |\n|---|---|---|---|---|---|")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, records = Path(scratch), list(synthesise(read_corpus(args.folder, CORPUS), size + BATCH_SIZE))
            write_inputs(folder, records[:size], records[size:])
            peer = measure(
                sys.executable, "-m", "benchmarks.peers", "sib", folder / "plain.jsonl", K, folder / "sib.csv"
            )
            print(f"| {size:,} | *sIB* | | {peer.seconds:.2f} | {peer.megabytes:,.0f} | |")
            for name, pair in costs(folder, [record["text"] for record in records[:size]]):
                first = next(filter(None, pair))
                seconds = " | ".join(f"{cost.seconds:.2f}" if cost else "" for cost in pair)
                ratio = peer.seconds / first.seconds
                print(f"| {size:,} | {name} | {seconds} | {first.megabytes:,.0f} | {ratio:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
