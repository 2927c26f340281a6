"""`peakmeans.spark.PeakMeans` as users of pyspark.ml meet it."""

import pyarrow.parquet as pq
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import HashingTF, SQLTransformer, Tokenizer
from pyspark.sql import functions as sql

import peakmeans
from peakmeans import InputError
from peakmeans.spark import PeakMeans, PeakMeansModel
from tests.helpers import read_csv
from tests.spark.tables import labels_by_id, model_bytes, next_batch, on_one_machine, tickets

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    arguments = ("-k", 4, "--subtopics", "--text-column", "text")
    return on_one_machine(tickets(), tmp_path_factory.mktemp("one") / "machine", *arguments)


@pytest.fixture(scope="module")
def frame(spark, expected):
    return spark.read.parquet(str(expected.parent / "tickets.parquet")).repartition(3, "id")


def labels_of(frame):
    return dict(frame.select("id", "cluster").collect())


def test_a_pipeline_is_fitted_saved_and_loaded(frame, expected, tmp_path):
    stages = [
        SQLTransformer(statement="SELECT *, region AS place FROM __THIS__"),
        Tokenizer(inputCol="place", outputCol="words"),
        HashingTF(inputCol="words", outputCol="features"),
        PeakMeans(subtopics=True).setK(4),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    fitted = Pipeline.load(str(tmp_path / "pipeline")).fit(frame)
    for _ in range(2):
        fitted.write().overwrite().save(str(tmp_path / "fitted"))
    found = PipelineModel.load(str(tmp_path / "fitted")).transform(frame)
    ours = ["cluster", "score", "also", "unfamiliar", "subtopic"]
    assert found.columns == [*frame.columns, "place", "words", "features", *ours]
    rows = found.orderBy("id").collect()
    assert [row[:4] for row in rows] == [tuple(row) for row in frame.orderBy("id").collect()]
    assert [(row.cluster, row.subtopic, row.features.numNonzeros()) for row in rows] == [
        (int(row["cluster"]), int(row["subtopic"]), 1) for row in read_csv(expected / "assignments.csv")
    ]
    [saved] = (tmp_path / "fitted").rglob("model.npz")
    assert saved.read_bytes() == model_bytes(expected)
    fitted.stages[-1].summary.write(tmp_path / "report")
    assert (tmp_path / "report/trends.csv").read_bytes() == (expected / "trends.csv").read_bytes()


def test_the_command_lines_model_labels_a_frame(frame, expected, tmp_path):
    model = PeakMeansModel.fromFile(expected, inputCol="mail.body", alsoCol="")
    model.toFile(tmp_path / "model.npz")
    assert model_bytes(tmp_path) == model_bytes(expected)
    nested = frame.select("id", sql.struct(sql.col("text").alias("body")).alias("mail"))
    found = model.rename({0: "Football"}).transform(nested)
    assert labels_of(found) == labels_by_id(expected) and "also" not in found.columns
    assert found.where("topic = 'Football'").count() == model.topics[0]["size"]
    assert model.transform(nested.where("id < 0")).count() == 0


def test_a_guided_model_is_updated(spark, frame, tmp_path):
    guide, batch = {"Money": ["bank shares", "dividend"]}, next_batch()
    single = peakmeans.PeakMeans(4).fit(tickets()["text"].to_pylist(), guide=guide).update(batch["text"].to_pylist())
    pq.write_table(batch, tmp_path / "batch.parquet")
    more = spark.read.parquet(str(tmp_path / "batch.parquet"))
    model = PeakMeans(k=4, guide=guide).fit(frame.select("*", "region")).update(more)
    found = model.transform(frame.union(more)).orderBy("id").collect()
    assert [row.cluster for row in found] == single.labels_.tolist()
    assert model.summary.news["new"] == [4] and {row.topic for row in found} == {"Money", ""}


def test_mistakes_are_named(frame, expected):
    with pytest.raises(InputError, match="no parameter n_clusters"):
        PeakMeans(n_clusters=4)
    with pytest.raises(InputError, match='already has a column "score"'):
        PeakMeans(k=4).fit(frame.withColumn("Score", sql.lit(5)))
    with pytest.raises(InputError, match='no column "body"'):
        PeakMeans(k=4, inputCol="body").fit(frame)
    with pytest.raises(InputError, match='no column "body"'):
        PeakMeansModel.fromFile(expected, inputCol="body").transform(frame)
    with pytest.raises(InputError, match="is empty"):
        PeakMeans(k=4).fit(frame.where("id < 0"))
    with pytest.raises(InputError, match="n_clusters"):
        PeakMeans(k=0).fit(frame)
