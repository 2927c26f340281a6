"""What the page asks for, checked and turned into the library's changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from local_core.errors import InputError
from peakmeans.workbench.editions import Changes, Edition
from peakmeans.workbench.index import TextIndex
from peakmeans.workbench.selection import Filters, Selection
from peakmeans.workbench.workbench import Action

MAX_NAME_CHARACTERS = 200
MAX_CHOSEN_DOCUMENTS = 5000

_Value = TypeVar("_Value")


@dataclass
class Request:
    fields: dict[str, Any]
    edition: Edition
    index: TextIndex

    def plan(self) -> tuple[Changes, Action]:
        """The changes, and what the page needs to say what was done."""
        planners: dict[str, Callable[[], tuple[Changes, Action]]] = {
            "rename": self._rename,
            "merge": self._merge,
            "split": self._split,
            "drop": self._drop,
            "move": self._move,
            "guide": self._guide,
        }
        if (kind := self._field("kind", str)) not in planners:
            raise InputError(f"There is no change called {kind[:40]!r}.")
        changes, action = planners[kind]()
        return changes, {"kind": kind, **action}

    def _rename(self) -> tuple[Changes, Action]:
        [topic], name = self._topics(1, 1), self._name()
        return {"names": {topic: name}}, {"topics": self._labels([topic]), "name": name}

    def _merge(self) -> tuple[Changes, Action]:
        topics, name = self._topics(2), self._name()
        names = dict.fromkeys(topics, name) if name else {}
        return {"names": names, "merge": [topics]}, {"topics": self._labels(topics)}

    def _split(self) -> tuple[Changes, Action]:
        [topic], n_parts = self._topics(1, 1), self._field("parts", int)
        if n_parts < 2:
            raise InputError("A topic is split into two parts or more.")
        return {"split": {topic: n_parts}}, {"topics": self._labels([topic]), "n": n_parts}

    def _drop(self) -> tuple[Changes, Action]:
        topics = self._topics(1)
        return {"drop": topics}, {"topics": self._labels(topics)}

    def _move(self) -> tuple[Changes, Action]:
        [topic], positions = self._topics(1, 1), self._positions()
        rows, have_words = self.edition.catalogue.rows, self.edition.have_words()
        if not (moves := {rows[position]: topic for position in positions if have_words[position]}):
            raise InputError("Choose the documents to move. One without words cannot be put into a topic.")
        return {"moves": moves}, {"topics": self._labels([topic]), "n": len(moves)}

    def _guide(self) -> tuple[Changes, Action]:
        name, typed = self._name(), self._field("text", str).splitlines()
        examples = [self.index.text(self.edition.catalogue.texts[position]) for position in self._positions()]
        if not name:
            raise InputError("Give the new topic a name.")
        return {"guide": {name: [text for text in typed + examples if text.strip()] or [name]}}, {"name": name}

    def _field(self, name: str, kind: type[_Value]) -> _Value:
        """One that is left out is empty."""
        value = self.fields.get(name, kind())
        if type(value) is not kind:
            raise InputError(f'"{name}" must be of the type {kind.__name__}.')
        return value

    def _numbers(self, name: str, n_known: int) -> list[int]:
        numbers = self._field(name, list)
        if not all(type(number) is int and 0 <= number < n_known for number in numbers):
            raise InputError(f'"{name}" must hold numbers from 0 to {n_known - 1}.')
        return sorted(set(numbers))

    def _topics(self, fewest: int, most: int | None = None) -> list[int]:
        topics = self._numbers("topics", self.edition.model.n_clusters)
        if not fewest <= len(topics) <= (most or len(topics)):
            raise InputError(f"Choose {'exactly' if most else 'at least'} {fewest} of the topics.")
        return topics

    def _labels(self, topics: list[int]) -> list[str]:
        return [self.edition.topic_labels[topic] for topic in topics]

    def _name(self) -> str:
        name = " ".join(self._field("name", str).encode(errors="replace").decode().split())
        if len(name) > MAX_NAME_CHARACTERS:
            raise InputError(f"A name may have {MAX_NAME_CHARACTERS} characters at most. Shorten it.")
        return name

    def _positions(self) -> list[int]:
        """Of the documents that were ticked, or of all that some filters select."""
        catalogue, positions = self.edition.catalogue, self._numbers("documents", len(self.edition.catalogue))
        if "filters" in self.fields:
            filters = Filters.of({name: str(value) for name, value in self._field("filters", dict).items()})
            positions = Selection(catalogue, self.edition.labels, self.index, filters).positions.tolist()
        if len(positions) > MAX_CHOSEN_DOCUMENTS:
            raise InputError(f"Choose at most {MAX_CHOSEN_DOCUMENTS:,} documents at a time, or merge whole topics.")
        return positions
