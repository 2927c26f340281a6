"""Whole commands without k on each corpus, in turns with BERTopic, and with no cache."""

import sys

from benchmarks.measure import in_turns
from benchmarks.messages.contestants import ENGLISH_ENCODER
from benchmarks.messages.corpora import Corpus
from benchmarks.messages.labelled import Bench


def speed(bench: Bench) -> None:
    scratch = bench.contestants.scratch
    print("| corpus | BERTopic | peakmeans | with the encoder |\n|---|---|---|---|")
    for source in sorted((bench.folder / "messages").glob("*.jsonl.gz")):
        corpus = Corpus.read(source)
        plain = [sys.executable, "-m", "peakmeans", "cluster", source, "-o", scratch / "out"]
        # The Chinese encoder runs on PyTorch, as BERTopic does.
        ours = [plain, [*plain, "--encoder", ENGLISH_ENCODER]] if corpus.is_english else [plain]
        peer, *costs = in_turns(
            [sys.executable, "-m", "benchmarks.peers", "bertopic", source, 0, scratch / "peer.csv"], *ours
        )
        cells = [f"{cost.seconds:.2f} ({peer.seconds / cost.seconds:.1f}x)" for cost in costs]
        print(f"| {corpus.name} | {peer.seconds:.1f} | {cells[0]} | {''.join(cells[1:])} |", flush=True)
