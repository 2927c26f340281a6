"""A made-up table of tickets as a data lake holds it, and what one machine makes of the same rows."""

import datetime
import random

import pyarrow as pa
import pyarrow.parquet as pq

from tests.footers import ENGLISH, EXTRA, with_footers
from tests.helpers import awkward_corpus, cluster, read_csv

MONTHS = ("2025-01-01", "2025-02-01", "2025-03-01")


def tickets(n_rows=900, seed=0, footers=False):
    """Copies of one text lie in every month, and the ids need all 64 bits."""
    texts = awkward_corpus(n_rows, seed)
    texts = with_footers(texts, ENGLISH[1:2]) if footers else texts
    texts[3] = None
    return pa.table(
        {
            "id": [2**62 + 1000_000 * seed + at for at in range(n_rows)],
            "text": texts,
            "region": [("north", "南方")[at % 2] for at in range(n_rows)],
            "dt": [datetime.date.fromisoformat(MONTHS[at % 3]) for at in range(n_rows)],
        }
    )


def next_batch():
    """Half of it is about a new topic."""
    table, rng = tickets(240, seed=1), random.Random(0)
    texts = [" ".join(rng.sample(EXTRA[0], 7)) for _ in range(120)] + table["text"].to_pylist()[120:]
    return table.set_column(1, "text", pa.array(texts))


def write_partitioned(table, folder):
    pq.write_to_dataset(table, folder, partition_cols=["dt"])
    return folder


def on_one_machine(table, folder, *arguments):
    """The folder of results."""
    folder.mkdir()
    pq.write_table(table, folder / "tickets.parquet")
    return cluster(folder / "tickets.parquet", folder / "out", *arguments)


def labels_by_id(place):
    """From a folder of results, or of Parquet. Fails if an id comes twice."""
    is_local = (place / "assignments.csv").exists()
    rows = read_csv(place / "assignments.csv") if is_local else pq.read_table(place).to_pylist()
    labels = {int(row["id"]): int(row["cluster"]) for row in rows}
    assert len(labels) == len(rows)
    return labels


def model_bytes(folder):
    return (folder / "model.npz").read_bytes()
