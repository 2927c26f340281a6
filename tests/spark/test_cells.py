"""Spark's own reading gives the cells, ids and refusals that one machine's gives."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from local_core.data.documents import DATE, Documents
from local_core.errors import InputError
from peakmeans.readers.inputs import Input
from peakmeans.readers.sources import ReadOptions
from peakmeans.runners import RunnerOptions
from peakmeans.spark.sources import open_source
from tests.peakmeans.reading.samples import A, B

pytestmark = pytest.mark.spark


def test_a_table(spark, tmp_path):
    time = datetime.datetime(2025, 1, 1, 7, 4, 5, 60, datetime.UTC)
    table = {"Ticket ID": ["T1", "T2"], "text": [A, B], "created": [time, None], "day": [time.date(), None]}
    table |= {"stars": [12.0, float("nan")], "large": [1e10, 2.5e-5], "paid": [True, None], "tags": [["a", "b"], []]}
    table |= {"price": [decimal.Decimal("5.10"), None], "user": [{"name": "Li"}, {"name": None}]}
    path = tmp_path / "dt=x/a.parquet"
    path.parent.mkdir()
    pq.write_table(pa.table(table), path)

    def on_spark(options):
        places = [f"file://{tmp_path}"]
        source = open_source(spark, Input.of(places, options), places, RunnerOptions("spark"))
        return Documents.concatenate(source.batches.collect())

    options = ReadOptions(hash_cells=True)
    local, remote = Documents.concatenate(Input.of(path, options).read()), on_spark(options)
    assert remote.ids == local.ids == ["T1", "T2"]
    assert remote.cells.pop("dt").all()
    assert sorted(local.cells) == [DATE, "day", "large", "paid", "price", "stars", "tags", "user.name"]
    assert {name: list(one) for name, one in remote.cells.items()} == {n: list(one) for n, one in local.cells.items()}
    with pytest.raises(InputError, match='no column "title"'):
        on_spark(ReadOptions(same_columns=True, remembered={"text_columns": ["title", "text"]}))
