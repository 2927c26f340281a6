"""A standalone Spark cluster with two workers, in a network of its own: an open port of Spark's runs anyone's code."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyspark

from tests.helpers import ROOT

MASTER = "spark://127.0.0.1:7077"
_SETTINGS = """
spark.master.rest.enabled false
spark.ui.enabled false
spark.executor.memory 512m
spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1
spark.scheduler.minRegisteredResourcesRatio 1
spark.cores.max 2
spark.sql.shuffle.partitions 3
"""
# It runs first in the new namespaces: names the host, switches loopback on (SIOCSIFFLAGS), and starts the daemons.
_DAEMONS = f"""
import fcntl, socket, struct, subprocess, sys
socket.sethostname("localhost")
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
def start(kind, *arguments):
    return subprocess.Popen([sys.argv[1], f"org.apache.spark.deploy.{{kind}}", "--host", "127.0.0.1", *arguments])
master = start("master.Master")
for name in ("worker-1", "worker-2"):
    start("worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", name, "{MASTER}")
master.wait()
"""


def listening(pid):
    """The addresses that a process and all below it listen on."""
    addresses = set()
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        try:
            inodes = {str(file.readlink()) for file in Path(f"/proc/{process.pid}/fd").iterdir()}
            tables = [Path(f"/proc/{process.pid}/net/{name}") for name in ("tcp", "tcp6")]
            rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
        except OSError:  # It has just ended, or closed a file.
            continue
        addresses |= {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in inodes}
    return addresses


LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}
"""127.0.0.1, the same within IPv6, and ::1, as /proc spells them."""


class Standalone:
    def __init__(self, folder, daemons, environment):
        self.folder, self.pid, self._environment = folder, daemons.pid, environment

    def python(self, *arguments):
        """Start Python on the cluster's network."""
        enter = ["nsenter", "--target", str(self.pid), "--net", "--uts"]
        enter += ["--user", "--preserve-credentials"] if os.geteuid() else []
        command = [*enter, sys.executable, *map(str, arguments)]
        return subprocess.Popen(command, cwd=ROOT, env=self._environment, stderr=subprocess.PIPE, text=True)

    def executors(self):
        family = psutil.Process(self.pid).children(recursive=True)
        return [one for one in family if one.name() == "java" and "--executor-id" in one.cmdline()]


@contextmanager
def standalone(folder):
    """The executors' Python has no library at all: it is the one beneath our virtual environment."""
    home = Path(pyspark.__file__).parent
    (folder / "spark-defaults.conf").write_text(_SETTINGS)
    shared = {"SPARK_HOME": str(home), "SPARK_CONF_DIR": str(folder), "SPARK_LOCAL_IP": "127.0.0.1"}
    shared |= {"PYSPARK_PYTHON": os.path.realpath(sys.executable), "SPARK_LOCAL_DIRS": str(folder / "local")}
    bare = {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ}
    bare |= {"SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1", "SPARK_DAEMON_MEMORY": "256m", "LC_ALL": "C.UTF-8"}
    isolate = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    isolate += ["--map-root-user"] if os.geteuid() else []
    command, log = [*isolate, sys.executable, "-c", _DAEMONS, home / "bin/spark-class"], folder / "daemons.log"
    with log.open("wb") as file, subprocess.Popen(command, cwd=folder, env=bare | shared, stderr=file) as daemons:
        try:
            deadline = time.monotonic() + 180
            while log.read_text().count("Successfully registered with master") < 2:
                assert daemons.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield Standalone(folder, daemons, os.environ | shared)
        finally:
            daemons.kill()
