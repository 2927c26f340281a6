"""The test cluster itself. These tests expect `docker/cluster.sh up` and `. .hadoop/env`."""

import gzip
import os
import re
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from jobs.task.codec import key_for_each_reducer

pytestmark = pytest.mark.hadoop

# Waits up to a minute for the other task, prints how many tasks it saw, then copies its input.
MEETING_MAPPER = """
import os, pathlib, sys, time
place = pathlib.Path(sys.argv[1])
(place / os.environ["mapreduce_task_id"]).touch()
deadline = time.monotonic() + 60
while len(list(place.iterdir())) < 2 and time.monotonic() < deadline:
    time.sleep(0.05)
print("met", len(list(place.iterdir())), sep="\\t")
sys.stdout.write(sys.stdin.read())
"""


def hadoop(*args):
    done = subprocess.run(["hadoop", *map(str, args)], capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def hdfs_folder():
    folder = f"hdfs:///tmp/test-{uuid.uuid4().hex}"
    hadoop("fs", "-mkdir", "-p", folder)
    yield folder
    hadoop("fs", "-rm", "-r", "-skipTrash", folder)


def test_version_is_the_documented_one():
    assert hadoop("version").splitlines()[0] == "Hadoop 2.7.3"


def test_data_node_and_node_manager_have_registered():
    assert "Live datanodes (1)" in hadoop("dfsadmin", "-report")
    assert re.search(r"localhost:\d+\s+RUNNING", hadoop("node", "-list"))


def test_daemons_listen_on_a_network_that_has_only_loopback():
    assert hadoop("exec", "readlink", "/proc/self/ns/net").strip() != Path("/proc/self/ns/net").resolve().name

    sockets = [line.split() for line in hadoop("exec", "cat", "/proc/self/net/tcp").splitlines()[1:]]
    listening = {int(fields[1].split(":")[1], 16) for fields in sockets if fields[3] == "0A"}
    assert {9000, 50010, 8032, 8040, 10020} <= listening  # one port of each daemon

    routes = hadoop("exec", "cat", "/proc/self/net/route").splitlines()[1:]
    assert {route.split()[0] for route in routes} <= {"lo"}


def test_two_map_tasks_run_side_by_side_on_plain_and_gzip_input(tmp_path, hdfs_folder):
    (tmp_path / "a.txt").write_bytes("你好\nworld\n".encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"one\ntwo\n"))
    (tmp_path / "mapper.py").write_text(MEETING_MAPPER)
    (tmp_path / "place").mkdir()
    hadoop("fs", "-put", tmp_path / "a.txt", tmp_path / "b.txt.gz", tmp_path / "mapper.py", hdfs_folder)

    hadoop(
        *("jar", os.environ["HADOOP_STREAMING_JAR"]),
        *("-D", "mapreduce.job.maps=1", "-D", "stream.map.input.ignoreKey=false"),
        *("-files", f"{hdfs_folder}/mapper.py", "-input", f"{hdfs_folder}/*.txt*", "-output", f"{hdfs_folder}/out"),
        *("-mapper", f"python3 mapper.py {tmp_path / 'place'}", "-combiner", "cat", "-reducer", "cat"),
    )

    lines = hadoop("fs", "-cat", f"{hdfs_folder}/out/part-*").splitlines()
    assert sorted(lines) == ["0\tone", "0\t你好", "4\ttwo", "7\tworld", "met\t2", "met\t2"]


def test_a_killed_attempt_gives_up_its_slot_and_is_run_again(tmp_path, hdfs_folder):
    # First attempts fill both slots and never end by themselves.
    (tmp_path / "mapper.sh").write_text(
        "case $mapreduce_task_attempt_id in *_0) touch $1/$mapreduce_task_attempt_id; sleep 500;; esac; cat"
    )
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(f"{name}\t1\n")
    hadoop("fs", "-put", tmp_path / "a.txt", tmp_path / "b.txt", hdfs_folder)

    with ThreadPoolExecutor() as pool:
        job = pool.submit(
            hadoop,
            *("jar", os.environ["HADOOP_STREAMING_JAR"], "-D", "mapreduce.job.maps=1"),
            *("-files", tmp_path / "mapper.sh", "-mapper", f"sh mapper.sh {tmp_path}", "-numReduceTasks", 0),
            *("-input", f"{hdfs_folder}/*.txt", "-output", f"{hdfs_folder}/out"),
        )
        while len(attempts := list(tmp_path.glob("attempt_*"))) < 2 and not job.done():
            time.sleep(0.2)
        for action, attempt in zip(["-kill-task", "-fail-task"], attempts, strict=True):
            hadoop("job", action, attempt.name)
        job.result()

    assert sorted(hadoop("fs", "-cat", f"{hdfs_folder}/out/part-*").splitlines()) == ["a\t1", "b\t1"]


def test_a_task_that_exceeds_its_memory_is_killed(hdfs_folder):
    subprocess.run(["hadoop", "fs", "-put", "-", f"{hdfs_folder}/in"], input=b"a\n", check=True)
    command = ["hadoop", "jar", os.environ["HADOOP_STREAMING_JAR"], "-D", "mapreduce.map.maxattempts=1"]
    command += ["-D", "mapreduce.job.maps=1", "-input", f"{hdfs_folder}/in", "-output", f"{hdfs_folder}/out"]
    command += ["-mapper", "python3 -c \"held = b'x' * 1100 * 2**20; import time; time.sleep(60)\""]
    assert subprocess.run(command, capture_output=True).returncode != 0
    assert "beyond physical memory limits" in Path(os.environ["YARN_LOG_DIR"], "NodeManager.log").read_text()


def test_each_of_our_keys_reaches_its_own_reducer(hdfs_folder):
    keys = key_for_each_reducer(5)
    subprocess.run(["hadoop", "fs", "-put", "-", f"{hdfs_folder}/in"], input="\n".join(keys).encode(), check=True)
    hadoop(
        *("jar", os.environ["HADOOP_STREAMING_JAR"], "-D", "mapreduce.job.maps=1", "-numReduceTasks", 5),
        *("-input", f"{hdfs_folder}/in", "-output", f"{hdfs_folder}/out", "-mapper", "cat", "-reducer", "cat"),
    )
    assert hadoop("fs", "-cat", f"{hdfs_folder}/out/part-*").split() == keys != sorted(keys)
