"""`hadoop fs` on the folder $FAKE_HDFS, so that `make test` can cover HDFS input. It also runs as a script.

Its listings have a group with a space in its name. tests/jobs/test_hadoop.py uses the real thing.
"""

import bz2
import glob
import gzip
import os
import re
import shutil
import sys
import time
from pathlib import Path
from urllib.parse import unquote, urlparse


def local(uri):
    return Path(os.environ["FAKE_HDFS"], re.sub(r"^\w+://[^/]*/*", "", uri))


def uri_of(path):
    return f"hdfs:///{path.relative_to(local(''))}"


def matches(pattern):
    plain = re.sub(r"\\(.)", r"[\1]", str(local(pattern.replace(r"{\,}", ","))))
    return sorted(map(Path, glob.glob(plain, include_hidden=True)))  # noqa: PTH207


def unpacked(path):
    return {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)(path.read_bytes())


def listed(path):
    kind, size = ("d", 0) if path.is_dir() else ("-", path.stat().st_size)
    minute = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
    return f"{kind}rw-r--r--+  3 etl Domain Users 2 {size:10} {minute} {uri_of(path)}\n"


def fs(command, *arguments):
    """The exit status, the output and the errors."""
    paths = [word for word in arguments if "://" in word]
    found = [path for pattern in paths for path in matches(pattern)]
    if command == "-ls":
        below = (sorted(path.rglob("*")) if "-R" in arguments and path.is_dir() else [path] for path in found)
        missing = "".join(f"ls: `{pattern}': No such file or directory\n" for pattern in paths if not matches(pattern))
        return int(bool(missing)), "".join(listed(path) for group in below for path in group).encode(), missing
    if command == "-stat":
        return 0, "".join(f"{path.stat().st_mtime_ns}\n" for path in found).encode(), ""
    if command in ("-cat", "-text"):
        return 0, b"".join(map(Path.read_bytes if command == "-cat" else unpacked, found)), ""
    if command == "-test":
        return int(not found), b"", ""
    try:
        change(command, paths, found)
    except OSError as error:
        return 1, b"", f"{command[1:]}: {error}"
    return 0, b"", ""


def change(command, paths, found):
    target = local(paths[-1])
    if command == "-rm":
        for path in found:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    elif command == "-mkdir":
        target.mkdir(parents=True, exist_ok=True)
    elif command == "-touchz":
        target.touch()
    elif command == "-mv":
        source = local(paths[0])
        source.rename(target / source.name if target.is_dir() else target)
    elif command == "-put":
        source = Path(unquote(urlparse(paths[0]).path))
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    else:
        assert command == "-chmod"


if __name__ == "__main__":
    status, output, errors = fs(*sys.argv[2:])
    sys.stdout.buffer.write(output)
    sys.stderr.write(errors)
    sys.exit(status)
