"""What of the user's own may go into a page that is sent on: names without their folders, and of bounded length."""

import re

_LONGEST_LABEL = 200
_FOLDERS = re.compile(r".*[\\/]", re.DOTALL)


def file_name(path: str) -> str:
    return clipped(_FOLDERS.sub("", path.rstrip("/\\")))


def clipped(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"
