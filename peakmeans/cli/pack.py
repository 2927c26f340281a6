"""`peakmeans pack`."""

import argparse
import platform
import sys
from pathlib import Path

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans.exports.files import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a new .tar or .tar.gz file")
    parser.add_argument("--spark", action="store_true", help="add what peakmeans.spark's transform needs")
    parser.add_argument("--encoder", action="store_true", help="add what runs an ONNX encoder")


def run(args: argparse.Namespace) -> None:
    from peakmeans.runners.libraries import pack_libraries

    path = Path(args.output)
    if not path.name.endswith((".tar", ".tar.gz")):
        raise InputError(f"Hadoop unpacks an archive by its name, so {path} must end in .tar or .tar.gz.")
    if path.exists():
        raise InputError(f"{path} exists. Delete it, or choose another name with -o.")
    with replacing(path) as draft:
        pack_libraries(draft, path.suffix == ".gz", [extra for extra in ("spark", "encoder") if getattr(args, extra)])
    python = ".".join(map(str, sys.version_info[:2]))
    log.info("Wrote %s, for workers with Python %s on %s %s.", path, python, platform.system(), platform.machine())
