"""python -m benchmarks.dpmcskm CORPUS_FOLDER

The whole command with `--method dpmcskm` on thucnews6, in turns with the sIB pipeline: the medians of three runs.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.speed import Bench

_RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    print("| run (peers in italics) | seconds | peak MB | speed against the peer | ARI |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench, theirs, ours = Bench(parser.parse_args().folder, Path(scratch)), [], []
        for _ in range(_RUNS):
            peer = bench.peer("sib", "thucnews6, sIB", bench.news, 6)
            theirs.append(peer.seconds)
            ours.append(bench.cluster("thucnews6, dpmcskm", bench.news, "-k 6 --method dpmcskm", peer).seconds)
        stages = json.loads((bench.out / "run.json").read_bytes())["seconds"]
    print(f"\ndpmcskm takes {statistics.median(ours) / statistics.median(theirs):.2f} times as long as sIB.")
    print("Seconds in the last run:", ", ".join(f"{name} {seconds:.1f}" for name, seconds in stages.items()))


if __name__ == "__main__":
    main()
