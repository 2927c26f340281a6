"""Two whole commands on one file, each with its own encoder and no cache."""

import gzip
import sys

from benchmarks.measure import measure
from benchmarks.messages.contestants import ENGLISH_ENCODER
from benchmarks.messages.labelled import Bench, report
from benchmarks.paper.data import print_table


def speed(bench: Bench) -> None:
    scratch = bench.contestants.scratch
    source = scratch / "joined.jsonl"
    paths = (bench.folder / "messages" / f"{name}.jsonl.gz" for name in ("banking77", "clinc150"))
    source.write_bytes(b"".join(gzip.decompress(path.read_bytes()) for path in paths))
    peer = measure(sys.executable, "-m", "benchmarks.peers", "bertopic", source, 0, scratch / "peer.csv")
    ours = measure(
        sys.executable, "-m", "peakmeans", "cluster", source, "-o", scratch / "out", "--encoder", ENGLISH_ENCODER
    )
    costs = {"BERTopic": peer, "peakmeans --encoder": ours}
    rows = ([name, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"] for name, cost in costs.items())
    print_table("The whole run on banking77 with clinc150, without k", ["run", "seconds", "peak MB"], rows)
    report("times as fast", peer.seconds / ours.seconds, "at least 2.5")
