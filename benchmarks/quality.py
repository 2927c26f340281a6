"""python -m benchmarks.quality CORPUS_FOLDER

ARI on every labelled corpus (*.jsonl.gz, with `label` and `text`), beside the peers.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from benchmarks.paper.data import print_table, read_corpus
from local_core.data.block_maker import BlockMaker, InputForm
from local_core.data.documents import Documents
from local_core.text.settings import TermSettings
from peakmeans import PeakMeans, PeakMeansWarning

_PEER_TERMS = 10_000


def peer_counts(texts: list[str]) -> sparse.csr_matrix:
    """Stems and jieba's words without function words, cut to the number that suits the peers."""
    counts = BlockMaker(InputForm(TermSettings.create()))(Documents(texts, texts, texts)).counts
    held_by = np.bincount(counts.indices)
    commonest = np.argsort(-held_by, kind="stable")[:_PEER_TERMS]
    return sparse.csr_matrix(counts[:, np.sort(commonest[held_by[commonest] > 1])])


def with_peers(texts: list[str], truth: list[str]) -> list[object]:
    from sib import SIB

    k, counts = len(set(truth)), peer_counts(texts)
    lsa = normalize(
        TruncatedSVD(100, random_state=0).fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    )
    peers = KMeans(k, n_init=10, random_state=0).fit(lsa), SIB(k, n_init=10, n_jobs=-1, random_state=0).fit(counts)
    given, chosen = PeakMeans(k).fit(texts), PeakMeans().fit(texts)
    scores = [adjusted_rand_score(truth, model.labels_) for model in (*peers, given, chosen)]
    return [*scores, k, chosen.n_clusters_]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore", PeakMeansWarning)
    rows = []
    for path in sorted(args.folder.glob("*.jsonl.gz")):
        name = path.name.removesuffix(".jsonl.gz")
        texts, truth = ([record[key] for record in read_corpus(args.folder, name)] for key in ("text", "label"))
        rows.append([name, *with_peers(texts, truth)])
    columns = list(zip(*rows, strict=True))[1:]
    rows.append(["mean", *(float(np.mean(column)) if isinstance(column[0], float) else "" for column in columns)])
    header = ["LSA k-means", "sIB", "peakmeans", "without -k", "true k", "chosen k"]
    print_table("ARI", ["corpus", *header], rows)


if __name__ == "__main__":
    main()
