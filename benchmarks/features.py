"""python -m benchmarks.features CORPUS_FOLDER [SIZE]...

Each feature through the command line and through Python, beside the sIB pipeline on the same documents.
"""

import argparse
import csv
import itertools
import random
import sys
import tempfile
from pathlib import Path

import orjson

from benchmarks.measure import measure
from benchmarks.paper.data import Record, print_table, read_corpus
from benchmarks.synthetic import synthesise

PEAKMEANS = Path(sys.executable).with_name("peakmeans")
CORPUS, K, BATCH_SIZE = "agnews", 4, 1000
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
        f"update with {BATCH_SIZE:,}": (["update", base, batch, "-o", out], f"update({base!r}, {batch!r}, {out!r})"),
        "name": (["edit", base, "--name", "0=A", "-o", out], f"edit({base!r}, output={out!r}, names={{0: 'A'}})"),
        "move": (["edit", base, "--move", "7=1", "-o", out], f"edit({base!r}, output={out!r}, moves={{'7': 1}})"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[1000, 100_000])
    args = parser.parse_args()
    rows = []
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, records = Path(scratch), synthesise(read_corpus(args.folder, CORPUS), size + BATCH_SIZE)
            write_inputs(folder, list(itertools.islice(records, size)), list(records))
            peer = measure(
                sys.executable, "-m", "benchmarks.peers", "sib", folder / "plain.jsonl", K, folder / "sib.csv"
            )
            rows.append([f"{size:,}", "*sIB*", "", f"{peer.seconds:.2f}", ""])
            for name, (arguments, call) in features(folder).items():
                costs = (
                    measure(PEAKMEANS, *arguments),
                    measure(sys.executable, "-c", f"import peakmeans; peakmeans.{call}"),
                )
                rows.append(
                    [
                        f"{size:,}",
                        name,
                        *(f"{cost.seconds:.2f}" for cost in costs),
                        f"{peer.seconds / costs[0].seconds:.1f}x",
                    ]
                )
    print_table("Seconds", ["documents", "run", "command", "Python", "the command against sIB"], rows)


if __name__ == "__main__":
    main()
