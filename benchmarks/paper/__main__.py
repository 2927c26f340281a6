"""python -m benchmarks.paper CORPUS_FOLDER [PART...]

The folder holds NAME.jsonl.gz files with a `label` and a `text` in each line, and shapes/NAME.csv with `x,y,label`.
The tables go to standard output as Markdown. Without a PART, the four papers are replayed.
"""

import argparse
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.paper import cost, dpmcskm, gk_means, gw_knn, lsa_dp, quality

PAPERS = {"dpmcskm": dpmcskm.replay, "lsa-dp": lsa_dp.replay, "gk-means": gk_means.replay, "gw-knn": gw_knn.replay}
PARTS = PAPERS | {"quality": quality.measure, "cost": cost.measure}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, metavar="CORPUS_FOLDER")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is not a folder")
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    with threadpool_limits(1):
        for part in args.parts or PAPERS:
            start = time.perf_counter()
            print(f"## {part}\n", flush=True)
            try:
                PARTS[part](args.folder)
            except FileNotFoundError as error:
                parser.error(f"{part} needs {error.filename}")
            print(f"This part took {time.perf_counter() - start:.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
