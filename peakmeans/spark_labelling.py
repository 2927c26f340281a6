"""A model's columns for a DataFrame. Only the text goes through Python, so the other columns stay as they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import pandas as pd
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from jobs.spark.cells import as_prose, leaves_of
from jobs.spark.frames import RawRow
from jobs.spark.output import COLUMN_TYPES
from jobs.spark.readers import TableReader
from jobs.spark.session import ship_code
from jobs.task.records import Fields
from local_core import pipeline
from local_core.data.block_maker import BlockMaker
from local_core.data.documents import Documents
from local_core.engine.parallel import one_blas_thread
from local_core.errors import InputError
from local_core.model.labelling import Label
from local_core.model.model import Model
from peakmeans.io.reading.columns import require_column
from peakmeans.spark_encoder import Encode

_FOUND = "_peakmeans_found"


def with_labels(frame: DataFrame, model: Model, text_columns: Sequence[str], names: Mapping[str, str]) -> DataFrame:
    """`names` says which of our columns to add, and what to call each."""
    if model.form.terms is None or (model.form.dimensions and not model.form.encoder):
        raise InputError("This model was fitted on numbers or vectors, and on Spark a model takes text alone.")
    require_free(frame, names.values())
    leaves, context = leaves_of(frame), frame.sparkSession.sparkContext
    texts = [as_prose(*leaves[require_column(name, list(leaves), "The DataFrame")]) for name in text_columns]
    ship_code(context, "peakmeans")
    work = _Work(Encode.on(context, model.form), pipeline.block_maker_of(model), Label(model, previews=False))
    found = _as_function(context.broadcast(work), list(names), texts)
    ours = (sql.col(_FOUND)[name].alias(given) for name, given in names.items())
    return frame.withColumn(_FOUND, found).select("*", *ours).drop(_FOUND)


def require_free(frame: DataFrame, names: Iterable[str]) -> None:
    taken = {name.casefold() for name in frame.columns}
    for name in names:
        if name.casefold() in taken:
            raise InputError(
                f'The DataFrame already has a column "{name}". Rename it, or call ours otherwise, '
                'as in predictionCol="theme" or scoreCol="theme_score".'
            )
        taken.add(name.casefold())


@dataclass
class _Work:
    encode: Encode
    maker: BlockMaker
    label: Label

    def __call__(self, cells: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
        found: dict[str, list[Any]] = {name: [] for name in wanted}
        with one_blas_thread():
            for batch in _batches(cells):
                columns = self.label(self.maker(self.encode(batch)))
                for name, values in found.items():
                    values += columns[name]
        return pd.DataFrame(found, dtype=object)


def _as_function(work: "Broadcast[_Work]", wanted: list[str], texts: list[Column]) -> Column:
    def label(cells: pd.DataFrame) -> pd.DataFrame:
        return work.value(cells, wanted)

    schema = types.StructType([types.StructField(name, COLUMN_TYPES[name]) for name in wanted])
    # As bytes, since Arrow refuses a string that is not valid UTF-8.
    cells = sql.struct(*(text.cast("binary").alias(str(at)) for at, text in enumerate(texts)))
    return sql.pandas_udf(cast(Any, label), cast(Any, schema))(cells)


def _batches(cells: pd.DataFrame) -> Iterator[Documents]:
    rows = (RawRow(str(at), list(texts), {}) for at, texts in enumerate(cells.itertuples(index=False), 1))
    return TableReader(Fields(tuple(cells.columns)))("DataFrame", rows)
