"""A change over time or a difference between groups that is beyond chance."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A topic holds `count` of `total` documents in some periods or in a group, against the rest of the documents."""

    kind: str
    """
    - "rise", "fall": its share is higher, or lower, from `start` up to the latest period than before.
    - "peak": its share is higher from `start` to `end` than at other times, and has come down since.
    - "more", "less": its share is higher, or lower, where `column` has `value` than elsewhere.
    """
    cluster: int
    subtopic: int | None
    """If it is not None, the counts are those of this subtopic of the cluster."""
    count: int
    total: int
    other_count: int
    other_total: int
    chance: float
    """At most so often would shuffled dates and groups give any finding as strong."""
    start: str = ""
    end: str = ""
    top: str = ""
    """Names of periods. `top` has the most documents beyond the lower share; in a fall it precedes `start`."""
    column: str = ""
    value: str = ""

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def other_share(self) -> float:
        return self.other_count / self.other_total
