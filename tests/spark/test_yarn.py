"""Spark on the YARN test cluster, from HDFS to HDFS. `make test-hadoop` runs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

from tests.helpers import PEAKMEANS, run
from tests.spark.tables import labels_by_id, model_bytes, on_one_machine, tickets, write_partitioned

pytestmark = pytest.mark.hadoop


def hadoop(*arguments):
    done = subprocess.run(["hadoop", *map(str, arguments)], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_partitioned_parquet_on_yarn(tmp_path):
    table, remote = tickets(), f"hdfs:///tmp/spark-{os.getpid()}"
    single = on_one_machine(table, tmp_path / "single", "-k", 4, "--sample-size", 300)
    assert run("pack", "-o", tmp_path / "libraries.tar") == 0
    # The cluster's own Java is 8, and Spark 4 needs 17.
    java = os.environ.get("JAVA_HOME") or Path(shutil.which("java")).resolve().parent.parent
    settings = {
        "spark.yarn.jars": f"local:{Path(pyspark.__file__).parent}/jars/*",
        "spark.yarn.appMasterEnv.JAVA_HOME": java,
        "spark.executorEnv.JAVA_HOME": java,
        "spark.ui.enabled": "false",  # On a busy machine, its start sometimes fails in a race with YARN's filter.
        "spark.executor.memory": "512m",
        "spark.executor.memoryOverhead": "768m",
        "spark.pyspark.python": os.path.realpath(sys.executable),
    }
    environment = ("env", f"HADOOP_CONF_DIR={os.environ['HADOOP_HOME']}/conf", "SPARK_LOCAL_IP=127.0.0.1")
    on_yarn = ("--runner", "spark", "--master", "yarn", "--workers", 2, "--libraries", tmp_path / "libraries.tar")
    on_yarn += tuple(f"-D{key}={value}" for key, value in settings.items())
    (tmp_path / "remote").mkdir()
    write_partitioned(table, tmp_path / "remote/lake")
    # An earlier result, which HDFS is to replace in one step.
    (tmp_path / "remote/labels").mkdir()
    for name in ("_SUCCESS", "_PEAKMEANS", "part-00000.snappy.parquet"):
        (tmp_path / "remote/labels" / name).touch()
    hadoop("fs", "-put", tmp_path / "remote", remote)
    try:
        command = ("cluster", f"{remote}/lake", "-k", 4, "--sample-size", 300, "-o", tmp_path / "out", *on_yarn)
        messages = hadoop("exec", *environment, *PEAKMEANS, *command, "--assignments", f"{remote}/labels")
        hadoop("fs", "-get", f"{remote}/labels", tmp_path / "labels")
    finally:
        hadoop("fs", "-rm", "-r", "-skipTrash", remote)
    assert "Spark application application_" in messages
    assert labels_by_id(tmp_path / "labels") == labels_by_id(single)
    assert model_bytes(tmp_path / "out") == model_bytes(single)
