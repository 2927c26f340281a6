"""Add a batch of documents to a model. The earlier documents are not read, and stay where they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from local_core.arrays.hashing import find_keys
from local_core.data.blocks import Block, concatenate_blocks
from local_core.data.census import Census
from local_core.engine.parallel import one_blas_thread
from local_core.engine.stage import Engine, Partial
from local_core.engine.sums import Sums
from local_core.errors import ThinInputError
from local_core.methods.default.constants import FEWEST_NEW, RECENT_SHARE, UPDATE_SWEEPS
from local_core.methods.default.lessons import NEVER
from local_core.methods.default.novelty import Comparison, Novelty
from local_core.methods.default.subtopics import divide_topic
from local_core.model.batches import Batch, CountRows, row_marks
from local_core.model.memory import Rows, rows_to_remember
from local_core.model.model import Model
from local_core.model.numbering import ASIDE
from local_core.model.rule import Divider
from local_core.model.table import NEW
from local_core.run import Run, summarise, summary_pass
from local_core.steering.adding import added_up
from local_core.steering.changes import reread
from local_core.steering.growth import boilerplate_terms, grown_vocabulary
from local_core.steering.relearning import Relearning, require_memory


@dataclass
class KeepNewRows:
    """It also counts a document that the model has filed as a copy."""

    batch: Batch
    known: Batch
    filed: np.ndarray

    def is_known(self, block: Block) -> np.ndarray:
        marks = row_marks(block)
        times = self.known.counts_of(marks)
        return (times > 0) & ((times == self.batch.counts_of(marks)) | (block.copies < times))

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
    choice = KeepNewRows(batch, batch.already_in(model.batches), model.filed.keys)
    if choice.known.size == batch.size or any(batch.digest == other.digest for other in model.batches):
        return None
    skipped = sorted(engine.fold("known", NameKnownRows(choice), data)["rows"]) if choice.known.size else []
    data = engine.transform("fresh", choice, data)

    census = Census(rows_to_remember(model.vocabulary, memory.vectors), fold_duplicates=True)
    found = engine.fold("census", census, data)
    found["sample"] = census.trim(found["sample"])
    n_earlier, n_distinct_earlier = (sum(vars(one)[name] for one in model.batches) for name in ("size", "distinct"))
    n_added, _, n_distinct = map(int, found["totals"])
    with engine.progress.stage("sample"), one_blas_thread():
        taught = _learn(model, memory, found, n_distinct_earlier)
    stage = replace(summary_pass(taught, n_earlier + n_added, n_distinct_earlier + n_distinct), earlier=model)
    return added_up(earlier, summarise(engine, data, stage)), skipped


def _learn(model: Model, memory: Rows, census: Partial, n_earlier: int) -> Model:
    """The model with the batch's words, and with its new topics and subtopics."""
    sample = [Rows.of(piece).block for piece in census["sample"]]
    both = concatenate_blocks([memory.block, *sample])
    both = both.take(np.unique(both.keys, return_index=True)[1])
    ignored = boilerplate_terms(model, census)
    vocabulary = grown_vocabulary(model, n_earlier, census, ignored)
    known = Relearning(model, both, vocabulary)
    is_old = np.isin(known.block.keys, memory.keys)

    def refined(stays: np.ndarray) -> np.ndarray:
        memberships = known.memberships
        leanings = NEVER * (1 - memberships) * (stays & (known.clusters >= 0))[:, None]
        return known.lesson().refine(memberships, UPDATE_SWEEPS, leanings)

    # A guided topic may have waited for this batch, and its documents are then no novelty.
    is_waiting = np.bincount(known.clusters[known.clusters >= 0], minlength=len(known.targets)) == 0
    if is_waiting.any():
        chosen = refined(is_old).argmax(axis=1)
        known.clusters = np.where(is_waiting[chosen], chosen, known.clusters)
    rows = np.flatnonzero(~np.append(is_waiting, False)[known.clusters])
    telling = known.features.without(np.isin(vocabulary.terms, ignored))
    is_past = is_old & (
        model.filed.batches_of(known.block.keys) < _first_recent(model.batches, int(census["totals"][0]))
    )
    comparison = Comparison(telling[rows], is_past[rows], known.clusters[rows], known.parts[rows], known.weight)
    is_new = np.zeros(len(is_old), bool)
    for novelty in comparison.novelties():
        # Earlier batches stay as they were filed, so this one must have some of it.
        if np.count_nonzero(~is_old[core := rows[novelty.core]]) > 1:
            model, is_new[core] = _with_novelty(model, known, replace(novelty, rows=rows[novelty.rows])), True
    return known.taught(model, known.lesson(), refined(is_old | is_new))


def _first_recent(batches: list[Batch], n_added: int) -> int:
    """The number of the earliest batch that is judged together with the one that is being added."""
    room, first = RECENT_SHARE * sum(batch.size for batch in batches) - n_added, len(batches)
    while first > 1 and not batches[first - 1].had_news and (room := room - batches[first - 1].size) >= 0:
        first -= 1
    return first


def _with_novelty(model: Model, known: Relearning, novelty: Novelty) -> Model:
    """The model with a row for it. `known` gets its documents' new places."""
    rows, cluster, labels = novelty.rows, novelty.home, np.zeros(len(novelty.rows), np.int64)
    if novelty.grown is not None:
        known.clusters[rows] = cluster
        known.parts[rows] = novelty.grown if novelty.grown >= 0 else known.parts[rows]
        return model
    if not (model.subtopics and novelty.is_corner and cluster >= 0 and known.targets[cluster] != ASIDE):
        if not novelty.is_large:
            return model
        cluster, known.targets = len(known.targets), np.append(known.targets, model.n_clusters)
        model = replace(model, topics=model.topics.with_rows([""], NEW))
        if model.subtopics:
            least = model.parameters.get("min_topic_size") or FEWEST_NEW
            inside = known.features[rows]
            columns, divider = divide_topic(inside, len(known.features), least, known.weight)
            labels = Divider(columns, divider, np.arange(divider.n_clusters)).subtopics(inside)
    known.clusters[rows] = cluster
    if model.subtopics is None:
        return model
    known.parts[rows], count = len(model.subtopics) + labels, labels.max() + 1
    return replace(model, subtopics=model.subtopics.with_rows([""] * count, NEW, known.targets[[cluster] * count]))
