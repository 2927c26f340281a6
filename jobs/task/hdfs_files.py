"""What the name and the first bytes of a file on HDFS say about it."""

import posixpath
import re
from urllib.parse import unquote

from jobs.task.records import Record
from local_core.errors import InputError

CODEC_ENDINGS = (".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst", ".lzo", ".lzo_deflate")
"""A job unpacks a file by these endings alone, in lower case, and never by its content."""

_RENAME = "Hadoop unpacks a file only if its name ends in {}, in lower case. Rename it"
_USE_SPARK = "Streaming reads only lines of text. Use --runner spark"
_REPACK = "Hadoop cannot unpack that. Use gzip"
_NOT_LINES = [
    ("compressed with gzip", r"gzip|gz", rb"\x1f\x8b", _RENAME.format(".gz")),
    ("compressed with bzip2", r"bzip2|bz2?", rb"BZh\d1AY", _RENAME.format(".bz2")),
    ("compressed with Zstandard", r"zstd?", rb"\x28\xb5\x2f\xfd", _RENAME.format(".zst")),
    ("compressed with xz", r"xz|lzma", rb"\xfd7zXZ", _REPACK),
    (
        "a workbook or an archive",
        r"xls[xmb]?|ods|zip|7z|rar|tar|tgz",
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        "Give a local copy",
    ),
    ("Parquet", r"parquet", rb"PAR1\x15", _USE_SPARK),
    ("ORC", r"orc", rb"ORC(\Z|[^\x01\t]{0,2}\0)", _USE_SPARK),
    ("Avro", r"avro", rb"Obj\x01[\x02-\x08]", _USE_SPARK),
    ("a SequenceFile or an RCFile", r"seq|rc", rb"SEQ[\x04-\x06]|RCF\x01\0", "Export it as text"),
    ("in UTF-16", r"utf16", rb"\xff\xfe|\xfe\xff", "Hadoop cannot cut that into lines. Convert it to UTF-8"),
]
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def bare(uri: str) -> str:
    """The path alone, spelled as a listing spells it."""
    return posixpath.normpath(re.sub(r"^([\w+.-]+:(//[^/]*)?)?/*", "/", uri))


def unpacked_name(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith(CODEC_ENDINGS) else path


def require_lines(path: str, first_line: bytes = b"") -> None:
    """Refuse a file that a job would not get as lines of text."""
    ending = re.search(r"\.(\w+)$|$", unpacked_name(path))[1] or ""  # type: ignore[index]
    for kind, endings, signature, advice in _NOT_LINES:
        if re.fullmatch(endings, ending.lower()) or re.match(signature, first_line):
            raise InputError(f"{path} is {kind}. {advice}.")


def partition_columns(path: str) -> Record:
    """Those of folders such as `dt=2025-03-01`, in which Hive and Spark write odd characters as %XX."""
    pairs = (folder.partition("=") for folder in path.split("/")[:-1])
    return {
        unquote(name): None if value == _NO_PARTITION else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }
