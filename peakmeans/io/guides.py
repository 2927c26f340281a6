"""Read a guide: the user's own topics, with keywords or examples for each."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jobs.task.records import as_typed
from local_core.data.block_maker import BlockMaker
from local_core.data.documents import Documents
from local_core.errors import InputError
from local_core.methods.guide import Guide
from peakmeans.io.encoder import with_vectors
from peakmeans.io.inputs import Input, is_frame
from peakmeans.io.reading.options import ReadOptions

MOST_ROWS = 20_000
_COLUMNS = (("topic", "text"), ("主题", "文本"))


@dataclass
class GuideText:
    names: list[str]
    documents: Documents
    topics: np.ndarray

    @classmethod
    def of(cls, guide: Any) -> "GuideText":
        """From a table's path, a data frame, or a mapping from each name to a text or to several."""
        if not (isinstance(guide, Mapping | str | os.PathLike) or is_frame(guide)):
            raise InputError('A guide is a file, a data frame or a dict such as {"Billing": ["refund", "invoice"]}.')
        spellings: dict[str, str] = {}
        numbers: dict[str, int] = {}
        documents, topics = Documents(), list[int]()
        for row, name, text in _of_mapping(guide) if isinstance(guide, Mapping) else _of_table(guide):
            name = " ".join(name.split())
            if not name and text.strip():
                raise InputError(f"{row} of the guide has no topic. Write its topic's name in every row.")
            if len(topics) == MOST_ROWS:
                raise InputError(f"A guide may have {MOST_ROWS:,} rows. A few dozen for each topic are plenty.")
            if name:
                spellings.setdefault(name.casefold(), name)
                topics.append(numbers.setdefault(name.casefold(), len(numbers)))
                documents.rows.append(row)
                documents.texts.append(text.strip() or name)
        if not topics:
            raise InputError("The guide has no topics. Give each a name, and some keywords or examples.")
        return cls(list(spellings.values()), replace(documents, ids=[""] * len(topics)), np.array(topics))

    def __call__(self, maker: BlockMaker) -> Guide:
        form, documents = maker.form, self.documents
        if form.terms is None:
            raise InputError("A guide is text, and these documents are rows of numbers. Leave it out.")
        if form.encoder:
            documents = with_vectors(documents, form)
        elif form.dimensions:
            documents = replace(documents, numbers=np.zeros((len(documents), form.dimensions)))
        return Guide(self.names, maker(documents), self.topics)


def _of_mapping(guide: Mapping[Any, Any]) -> Iterator[tuple[str, str, str]]:
    for name, given in guide.items():
        texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        yield from ((f"guide[{name!r}]", str(name), as_typed(text)) for text in texts or [""])


def _of_table(table: Any) -> Iterator[tuple[str, str, str]]:
    errors = []
    for topic, text in _COLUMNS:
        batches = iter(Input.of(table, ReadOptions((text,), label_columns=(topic,), no_dates=True)).read())
        try:
            first = [next(batches, Documents())]
        except InputError as error:
            errors.append(error)
            continue
        for batch in itertools.chain(first, batches):
            yield from zip(batch.rows, (as_typed(cells[topic]) for cells in batch.columns), batch.texts, strict=True)
        return
    raise InputError(f'A guide is a table with the columns "topic" and "text". {errors[0]}')
