"""Assignments that stay on HDFS."""

import json
import logging
import subprocess
import sys
from pathlib import Path

import jobs
from jobs.driver.hdfs_input import file_system
from jobs.driver.publishing import Publisher
from jobs.driver.stores import HdfsStore
from local_core.engine.progress import log
from local_core.errors import InputError, JobError


class HdfsOutput(Publisher):
    folders: HdfsStore

    def adopt(self, folder: str) -> None:
        """Publish a job's output, in a process that goes on to the end even if this one is killed."""
        draft = folder
        if not self.is_draft(folder):  # A job that was submitted by hand writes among the working files.
            draft = self.new_draft()
            (self.folders.move if file_system(folder) == file_system(draft) else self.folders.copy)(folder, draft)
        order = json.dumps([self.folders.hadoop, self.path, self.run_token, self.batch, draft])
        start = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import publish; publish(sys.argv[2])"
        command = [sys.executable, "-P", "-c", start, str(Path(jobs.__file__).parent.parent), order]
        # Not `subprocess.run`, which would kill it on Ctrl-C.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True)
        complaint = process.communicate()[0].decode()
        if process.returncode:
            raise JobError(f"{self.path} could not be replaced. {complaint or 'Run the same command again.'}")
        log.info("The assignments are in %s", self.path)


def publish(order: str) -> None:
    hadoop, path, run_token, batch, draft = json.loads(order)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        Publisher(HdfsStore(hadoop), path, run_token, batch).publish(draft)
    except (InputError, JobError) as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(1)
