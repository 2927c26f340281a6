"""python -m tests.spark.estimating MASTER LIBRARIES TABLE ENCODER OUTPUT

A user's program: it starts its own session, and fits and applies the estimator with an encoder.
"""

import sys

from pyspark.sql import SparkSession

from peakmeans.spark import PeakMeans

if __name__ == "__main__":
    master, libraries, table, encoder, output = sys.argv[1:]
    settings = {"spark.archives": f"{libraries}#libraries", "spark.executorEnv.PYTHONPATH": "libraries"}
    frame = SparkSession.builder.master(master).config(map=settings).getOrCreate().read.parquet(table)
    model = PeakMeans(k=4, encoder=encoder).fit(frame)
    model.transform(frame).write.parquet(output)
    model.toFile(f"{output}.npz")
