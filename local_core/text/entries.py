"""Find a user's Chinese dictionary entries and stop words in text that is not segmented."""

import re
from collections import defaultdict
from collections.abc import Collection


class EntryFinder:
    """Takes time by the length of the text, however long the list. One pattern of all the entries would not."""

    def __init__(self, entries: Collection[str]) -> None:
        """Each entry has two characters or more."""
        self._entries = frozenset(entries)
        lengths = defaultdict(set)
        for entry in entries:
            lengths[entry[:2]].add(len(entry))
        self._lengths = {start: sorted(found, reverse=True) for start, found in lengths.items()}
        firsts, seconds = ("".join({start[place] for start in lengths}) for place in (0, 1))
        self._may_start = re.compile(f"[{firsts}](?=[{seconds}])")

    def split(self, text: str) -> list[str]:
        """As `re.split` with one group: the entries are at the odd places. Of two at one place, the longer wins."""
        parts: list[str] = []
        end = 0
        for start in map(re.Match.start, self._may_start.finditer(text)):
            for length in self._lengths.get(text[start : start + 2], ()):
                if start >= end and (entry := text[start : start + length]) in self._entries:
                    parts += text[end:start], entry
                    end = start + len(entry)
        return [*parts, text[end:]]
