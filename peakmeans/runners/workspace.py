"""A run's own folders, and its record of finished stages. They outlast a failure and go when the run succeeds."""

import getpass
import json
import os
import shutil
import socket
import tempfile
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_128

from local_core.errors import InputError


def fingerprint(*parts: bytes | str) -> str:
    digest = xxh3_128()
    for part in parts:
        digest.update(xxh3_128(part if isinstance(part, bytes) else os.fsencode(part)).digest())
    return digest.hexdigest()


class Workspace:
    def __init__(self, output: str, parent: str | None) -> None:
        """The same user, machine and `output` always lead to the same folder, which is how a run is continued."""
        place = output if "://" in output else str(Path(output).resolve())
        self.token = fingerprint(getpass.getuser(), socket.gethostname(), place)[:12]
        self.path = Path(parent or tempfile.gettempdir()).resolve() / f"peakmeans-{self.token}"
        self.run_token = fingerprint(self.token, str(self.path))[:12]
        """Runs with different local folders do not lock each other out, so they must share no folder on HDFS."""

    def __enter__(self) -> Self:
        import fcntl

        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.path.is_symlink() or self.path.stat().st_uid != os.getuid():
            raise InputError(f"{self.path} belongs to someone else. Choose another place with `work_dir`.")
        self._lock = (self.path / "lock").open("w")
        try:
            # Child processes do not inherit this kind of lock, so a killed run's tasks cannot hold it.
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self._lock.close()
            raise InputError(
                "Another run is writing the same output. Wait for it, or choose another `output`."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def has_stages(self) -> bool:
        return any(self.path.glob("*.json"))

    def recall(self, name: str, expected: str) -> dict[str, Any] | None:
        """What was noted under `name`, if it was noted for the same fingerprint."""
        path = self.path / f"{name}.note"
        note = json.loads(path.read_bytes()) if path.exists() else None
        return note if note and note["fingerprint"] == expected else None

    def note(self, name: str, stamp: str, **facts: Any) -> None:
        draft = self.path / "note.draft"
        draft.write_text(json.dumps({"fingerprint": stamp, **facts}), "utf-8")
        draft.replace(self.path / f"{name}.note")
