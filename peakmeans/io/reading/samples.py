"""Looking at the start of a stream without using it up."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from peakmeans.io.reading.columns import SAMPLE_RECORDS

Item = TypeVar("Item")

_SAMPLE_CHARACTERS = 20_000_000


def peek(
    items: Iterator[Item], size: Callable[[Item], int], count: int = SAMPLE_RECORDS
) -> tuple[list[Item], Iterator[Item]]:
    """The first items, fewer if they are huge, and the whole stream again."""
    head: list[Item] = []
    total = 0
    for item in items:
        head.append(item)
        total += size(item)
        if len(head) >= count or total > _SAMPLE_CHARACTERS:
            break
    return head, chain(head, items)
