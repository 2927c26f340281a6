"""Add a batch of documents to a model. The earlier documents are not read, and stay where they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from local_core.arrays import find_keys
from local_core.data.blocks import Block
from local_core.data.census import Census
from local_core.engine.parallel import one_blas_thread
from local_core.engine.stage import Engine, Partial, Sums
from local_core.errors import ThinInputError
from local_core.run import Run, summarise, summary_pass
from local_core.steering.adding import added_up
from local_core.steering.learning import learn
from local_core.steering.overlap import times_known
from local_core.steering.relearning import require_memory
from local_core.steering.rereading import reread
from local_core.topics.batches import Batch, CountRows, hashed_rows, marks_of
from local_core.topics.memory import rows_to_remember


@dataclass
class KeepNewRows:
    """It also counts a document that the model has filed as a copy."""

    marks: np.ndarray
    """Of the rows that were added before, ascending."""
    times: np.ndarray
    """How many copies of each."""
    filed: np.ndarray

    def is_known(self, block: Block) -> np.ndarray:
        places, is_listed = find_keys(marks_of(hashed_rows(block)), self.marks)
        return is_listed & (block.copies < np.append(self.times, 0)[places])

    def blocks(self, block: Block) -> Iterator[Block]:
        if len(rows := np.flatnonzero(~self.is_known(block))) or block.spellings or block.excerpts:
            if len(rows) < len(block):
                block = replace(block.take(rows), spellings=block.spellings, excerpts=block.excerpts)
            yield replace(block, copies=block.copies + find_keys(block.keys, self.filed)[1])


@dataclass
class NameKnownRows(Sums):
    choice: KeepNewRows

    def map(self, block: Block) -> Partial:
        return {"rows": [block.documents.rows[at] for at in np.flatnonzero(self.choice.is_known(block))]}


def add_batch(engine: Engine, earlier: Run) -> tuple[Run, list[str]] | None:
    """The run of all documents, whose `data` are the added ones, and the rows that were passed over as known.

    None if the batch has nothing to add.
    """
    model, memory = earlier.model, require_memory(earlier.model, "take further documents")
    data = reread(engine, model, excerpts=not model.parameters.get("keep_boilerplate"))
    batch: Batch | None = engine.fold("count", CountRows(is_listed=True), data).get("batch")
    if batch is None:
        raise ThinInputError("There are no documents to add.")
    if any(batch.digest == other.digest for other in model.batches):
        return None
    if (known := times_known(batch, model.batches)).sum() == batch.size:
        return None
    # Copies are numbered across all days and ids, so a row that is known every time needs no limit.
    times = np.where(known == batch.counts, batch.size, known)
    choice = KeepNewRows(marks_of(batch.rows[known > 0]), times[known > 0], model.filed.keys)
    skipped = sorted(engine.fold("known", NameKnownRows(choice), data)["rows"]) if known.any() else []
    data = engine.transform("fresh", choice, data)

    census = Census(rows_to_remember(model.vocabulary, memory.vectors), fold_duplicates=True)
    found = engine.fold("census", census, data)
    found["sample"] = census.trim(found["sample"])
    n_earlier, n_distinct_earlier = (sum(vars(one)[name] for one in model.batches) for name in ("size", "distinct"))
    n_added, _, n_distinct = map(int, found["totals"])
    with engine.progress.stage("sample"), one_blas_thread():
        taught = learn(model, memory, found, n_distinct_earlier)
    stage = replace(summary_pass(taught, n_earlier + n_added, n_distinct_earlier + n_distinct), earlier=model)
    return added_up(earlier, summarise(engine, data, stage)), skipped
