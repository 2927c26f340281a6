"""python -m benchmarks.speed CORPUS_FOLDER [PART]...

Whole commands beside a peer that has just run on the same file. The parts, all but the last two by default:
start, corpora, dpmcskm, interfaces, latency, sizes, methods, largest, spark (needs its extra) and hadoop (a cluster).
"""

import argparse
import csv
import gzip
import itertools
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import psutil
from sklearn.metrics import adjusted_rand_score

from benchmarks.measure import Cost, family_megabytes, in_turns, measure, resident_megabytes
from benchmarks.paper.data import read_corpus
from benchmarks.synthetic import write_synthetic
from local_core.methods.registry import METHODS
from peakmeans import PeakMeans
from peakmeans.exports.tables import FORMATS, write_table

PEAKMEANS = Path(sys.executable).with_name("peakmeans")
_ESTIMATOR = (
    "import gzip, json, sys; from peakmeans import PeakMeans;"
    "PeakMeans(6).fit(json.loads(line)['text'] for line in gzip.open(sys.argv[1]))"
)


class Bench:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch, self.out = folder, scratch, scratch / "out"
        self.news = folder / "thucnews6.jsonl.gz"

    def row(self, what: str, cost: Cost, peer: Cost | None = None, ari: str = "") -> Cost:
        ratio = f"{peer.seconds / cost.seconds:.1f}x" if peer else ""
        print(f"| {what} | {cost.seconds:.2f} | {cost.megabytes:,.0f} | {ratio} | {ari} |", flush=True)
        return cost

    def ari(self, source: Path, labels: Path) -> str:
        """Only for real corpora."""
        name = source.name.partition(".")[0]
        if not (found := next(self.folder.rglob(f"{name}.jsonl.gz"), None)):
            return ""
        truth = [record["label"] for record in read_corpus(found.parent, name)]
        with labels.open(encoding="utf-8-sig", newline="") as file:
            return f"{adjusted_rand_score(truth, [row['cluster'] for row in csv.DictReader(file)]):.3f}"

    def peer(self, name: str, what: str, source: Path, k: int) -> Cost:
        labels = self.scratch / "peer.csv"
        cost = measure(sys.executable, "-m", "benchmarks.peers", name, source, k, labels)
        return self.row(f"*{what}*", cost, ari="" if name == "floor" else self.ari(source, labels))

    def cluster(self, what: str, source: Path, arguments: str, peer: Cost | None = None) -> Cost:
        cost = measure(PEAKMEANS, "cluster", source, "-o", self.out, *shlex.split(arguments))
        return self.row(what, cost, peer, self.ari(source, self.out / "assignments.csv"))

    def synthetic(self, name: str, size: int) -> Path:
        path = self.scratch / f"{name}-{size}.jsonl"
        return path if path.exists() else write_synthetic(self.folder / f"{name}.jsonl.gz", size, path)

    def plain_news(self) -> Path:
        """Hadoop and Spark cannot split a gzip file."""
        path = self.scratch / "thucnews6.jsonl"
        path.write_bytes(gzip.decompress(self.news.read_bytes()))
        return path

    def start(self) -> None:
        def best(*command: object) -> Cost:
            return min((measure(*command) for _ in range(3)), key=lambda cost: cost.seconds)

        peer = self.row("*import sklearn.cluster*", best(sys.executable, "-c", "import sklearn.cluster"))
        self.row("--help", best(PEAKMEANS, "--help"), peer)
        for name, arguments in (("thucnews6", ["-k", 6]), ("thucnews6", []), ("20newsgroups", ["-k", 6])):
            cost = best(PEAKMEANS, "cluster", self.synthetic(name, 100), "-o", self.out, *arguments)
            self.row(f"100 synthetic {name}, {'-k 6' if arguments else 'without -k'}", cost, peer)

    def race(self, source: Path, k: int, *variants: str) -> None:
        """Our command with each variant's arguments, in turns with sIB."""
        name, labels = source.name.partition(".")[0], self.scratch / "peer.csv"
        outputs = [self.scratch / f"out-{place}" for place in range(len(variants))]
        ours = (
            [PEAKMEANS, "cluster", source, "-o", out, *variant.split()]
            for out, variant in zip(outputs, variants, strict=True)
        )
        peer, *costs = in_turns([sys.executable, "-m", "benchmarks.peers", "sib", source, k, labels], *ours)
        self.row(f"*{name}, sIB*", peer, ari=self.ari(source, labels))
        for variant, out, cost in zip(variants, outputs, costs, strict=True):
            self.row(f"{name}, {variant or 'without -k'}", cost, peer, self.ari(source, out / "assignments.csv"))

    def corpora(self) -> None:
        for source in (*sorted(self.folder.glob("*.jsonl.gz")), *sorted(self.folder.glob("messages/*.jsonl.gz"))):
            records = read_corpus(source.parent, source.name.removesuffix(".jsonl.gz"))
            if len(records) >= 10_000:
                k = len({record["label"] for record in records})
                self.race(source, k, f"-k {k}", "")

    def dpmcskm(self) -> None:
        self.race(self.news, 6, "-k 6 --method dpmcskm")

    def interfaces(self) -> None:
        floor = self.peer("floor", "thucnews6, reading and segmenting on one core", self.news, 6)
        self.peer("kmeans", "thucnews6, jieba and k-means", self.news, 6)
        peer = self.peer("sib", "thucnews6, sIB", self.news, 6)
        self.cluster("thucnews6, -k 6", self.news, "-k 6", peer)
        cost = measure(PEAKMEANS, "predict", self.out, self.news, "-o", self.scratch / "new.csv")
        self.row("predict (against reading and segmenting)", cost, floor, self.ari(self.news, self.scratch / "new.csv"))
        self.row("the estimator", measure(sys.executable, "-c", _ESTIMATOR, self.news), peer)
        for arguments in ("--runner inline", "--runner local"):
            self.cluster(arguments, self.news, f"-k 6 {arguments}", peer)
        for table_format in sorted(set(FORMATS) - {"jsonl"}):
            source, records = self.scratch / f"thucnews6.{table_format}", read_corpus(self.folder, "thucnews6")
            write_table(source, table_format, [{**record, "text": record["text"][:32_000]} for record in records])
            self.cluster(f"from {table_format}", source, "-k 6", peer)

    def latency(self) -> None:
        """The median time of one short text through a loaded model with subtopics."""
        for source in (self.folder / "messages/clinc150.jsonl.gz", self.news):
            name = source.name.removesuffix(".jsonl.gz")
            measure(PEAKMEANS, "cluster", source, "-o", self.out)
            model, records = PeakMeans.load(self.out), read_corpus(source.parent, name)[:1000]
            times = [timeit.timeit(partial(model.predict, [record["text"][:60]]), number=1) for record in records]
            print(f"| one short text, a model of {name} | {statistics.median(times):.4f} | | | |", flush=True)

    def sizes(self) -> None:
        source = self.synthetic("stackoverflow", 24_000)
        peer = self.peer("sib", "24,000 synthetic stackoverflow, k = 150, sIB", source, 150)
        self.cluster("24,000 synthetic stackoverflow, -k 150", source, "-k 150", peer)
        self.cluster("thucnews6, -k 150", self.news, "-k 150")
        for name in ("thucnews_titles", "agnews"):
            source = self.synthetic(name, 240_000)
            peer = self.peer("sib", f"240,000 synthetic {name}, sIB", source, 6)
            self.cluster(f"240,000 synthetic {name}, -k 6", source, "-k 6", peer)

    def methods(self) -> None:
        peer = self.peer("sib", "thucnews6, sIB", self.news, 6)
        for name, method in METHODS.items():
            if name in ("peakmeans", "dpmcskm"):  # They have parts of their own.
                continue
            arguments = f"--method {name}" + " -k 6" * method.obeys_k
            self.cluster(f"thucnews6, {name}", self.news, arguments, peer)

    def largest(self) -> None:
        for size in (24_000, 240_000, 740_000):
            self.cluster(f"{size:,} synthetic thucnews6, -k 6", source := self.synthetic("thucnews6", size), "-k 6")
            if size < 740_000:
                self.row(
                    "predict on them", measure(PEAKMEANS, "predict", self.out, source, "-o", self.scratch / "new.csv")
                )

    def spark(self) -> None:
        """Spark reads the file itself, as it does for MLlib. Half the articles show how the driver's memory grows."""
        source = self.synthetic("thucnews6", 240_000)
        peer = self.peer("spark", "240,000 synthetic thucnews6, Spark MLlib", source, 6)
        self.cluster("240,000 synthetic thucnews6, --runner local", source, "-k 6 --runner local", peer)
        expected, half = (self.out / "model.npz").read_bytes(), self.scratch / "half.jsonl"
        self.on_spark("240,000 synthetic thucnews6", source, peer)
        if (self.out / "model.npz").read_bytes() != expected:
            raise AssertionError("Spark's model differs from that of --runner local.")
        with source.open("rb") as lines, half.open("wb") as file:
            file.writelines(itertools.islice(lines, 120_000))
        self.on_spark("120,000 of them", half)

    def on_spark(self, what: str, source: Path, peer: Cost | None = None) -> None:
        driver = [0.0]

        def memory(process: psutil.Process) -> float:
            driver.append(resident_megabytes([process]))
            return family_megabytes(process)

        arguments = (source.as_uri(), "-o", self.out, "-k", 6, "--runner", "spark")
        self.row(f"{what}, --runner spark", measure(PEAKMEANS, "cluster", *arguments, memory=memory), peer)
        print(f"| of which the driver's Python | | {max(driver):,.0f} | | |", flush=True)

    def hadoop(self) -> None:
        """From HDFS to HDFS. Memory is that of the largest task, so the cluster must be on this machine."""
        remote, news = f"hdfs:///tmp/{self.scratch.name}", self.plain_news()
        large, libraries = self.synthetic("thucnews6", 240_000), self.scratch / "libraries.tar"
        measure(PEAKMEANS, "pack", "-o", libraries)
        subprocess.run(["hadoop", "fs", "-mkdir", "-p", remote], check=True)
        try:
            subprocess.run(["hadoop", "fs", "-put", news, large, libraries, remote], check=True)
            for what, source, method in (
                ("thucnews6", news, "peakmeans"),
                ("240,000 synthetic thucnews6", large, "peakmeans"),
                ("thucnews6", news, "dpmcskm"),
            ):
                arguments = f"{remote}/{source.name} -k 6 --method {method} --runner hadoop --hdfs-dir {remote}".split()
                arguments += ["--libraries", f"{remote}/libraries.tar", "-o", str(self.out)]
                cost = measure(PEAKMEANS, "cluster", *arguments, memory=_largest_task)
                n_jobs = json.loads((self.out / "run.json").read_bytes())["parameters"]["jobs"]
                self.row(f"{what} on Hadoop, {method}, {n_jobs} jobs", cost)
        finally:
            subprocess.run(["hadoop", "fs", "-rm", "-r", "-skipTrash", remote], check=True)


def _largest_task(_: psutil.Process) -> float:
    """A task is a Java process and the Python that it feeds."""
    javas = (process for process in psutil.process_iter(["name"]) if process.info["name"] == "java")
    tasks = [process for process in javas if "org.apache.hadoop.mapred.YarnChild" in process.cmdline()]
    return max((resident_megabytes([task, *task.children()]) for task in tasks), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    usual = ["start", "corpora", "dpmcskm", "interfaces", "latency", "sizes", "methods", "largest"]
    parser.add_argument("parts", nargs="*", default=usual)
    args = parser.parse_args()
    print("| run (peers in italics) | seconds | peak MB | speed against the peer | ARI |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.folder, Path(scratch))
        for part in args.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
