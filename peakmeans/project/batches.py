"""Add a batch of documents to a project, replace one, and forget documents."""

import datetime
import os
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from local_core.arrays import find_keys, hash_strings
from local_core.data.blocks import Block
from local_core.data.census import Census
from local_core.data.documents import ID
from local_core.engine.machine import BlockStore
from local_core.engine.parallel import one_blas_thread
from local_core.engine.progress import log
from local_core.engine.stage import DataSet, Engine
from local_core.errors import InputError, PeakMeansWarning, ThinInputError
from local_core.fitting import block_maker_of, sample_size, summary_pass, without_spellings
from local_core.learning.forgetting import mentions_left, relearnt, without_rare_terms, without_unseen_boilerplate
from local_core.learning.growth import learn_batch
from local_core.learning.relearning import sample_to_learn_from
from local_core.topics.identity import KeepNewRows, MarkRows, Marks, Overlap, find_overlap, pairs
from local_core.topics.keywords import with_keywords
from local_core.topics.labelling import Label
from local_core.topics.model import Batch, Model
from local_core.topics.pins import Pins, Repeats
from local_core.topics.sample import SEVERAL, Pools, Sample
from local_core.topics.state import State
from local_core.topics.tree import Tree
from local_core.trends.tally import BATCH, DAY, NO_DAY, NODE, Tally, day_numbers
from peakmeans.project.inputs import find_texts, require_texts
from peakmeans.project.migration import require_whole_rows
from peakmeans.project.old_rows import close_replaced_rows, recognise_old_rows, with_old_rows
from peakmeans.project.project import NewRows, Origin, Project
from peakmeans.readers.inputs import Input

_MOST_TERMS_LOST = 0.5
"""Without its texts, a project gives up every term that might have rested on the forgotten rows, but not so many."""


@dataclass
class Added:
    """What an update did with the rows of its input."""

    n_new: int = 0
    n_changed: int = 0
    """They have taken the place of rows with their ids."""
    n_known: int = 0
    n_replaced: int = 0
    """The rows of the batches that it replaced."""


def batches_from(project: Project, paths: Sequence[str]) -> list[int]:
    """The latest batch from each of these places, or from a place inside one."""

    def lies_in(path: str, places: Sequence[str]) -> bool:
        return any(path == place or path.startswith((f"{place}/", place + os.sep)) for place in places)

    if not paths or "-" in paths:
        raise InputError("`replace` finds the earlier batch by its path, and these documents have none. Name a file.")
    latest = {tuple(origin.paths): number for number, origin in sorted(project.origins.items()) if origin.paths}
    found = [number for own, number in latest.items() if all(lies_in(path, paths) for path in own)]
    for own in (own for own, number in latest.items() if number not in found and not found):
        if any(lies_in(path, own) for path in paths) or any(lies_in(path, paths) for path in own):
            raise InputError(
                f"That is only a part of the batch from {', '.join(own[:3])}. To replace it, name all of it."
            )
    return sorted(found)


def add_batch(
    project: Project,
    engine: Engine,
    source: Input,
    origin: Origin,
    replaced: Collection[int] = (),
    adds_all: bool = False,
) -> Added:
    """Inside `Project.change`. Earlier documents stay where they are, and no row is added twice unless it `adds_all`."""
    model = project.model
    sample_to_learn_from(project.state, "take further documents")
    excerpts = not model.parameters.get("keep_boilerplate")
    data = engine.read(
        replace(block_maker_of(model, True), spellings=True, excerpts=excerpts, marks=True), lambda _: None
    )
    if not (pieces := engine.fold("count", MarkRows(), data).get("marks")):
        raise ThinInputError("There are no documents to add.")
    marks = Marks.joined(pieces)
    origin = replace(
        origin,
        assignments=engine.facts.get("assignments", ""),
        fingerprint=marks.fingerprint,
        files=marks.file_digests(),
    )
    is_old = recognise_old_rows(project, marks, source.kept, project.origins if adds_all else replaced)
    others = {number: one for number, one in project.marks().items() if number not in replaced}
    overlap = _overlap(project, marks, {} if adds_all else others, is_old)
    close_replaced_rows(project, overlap, marks, source.kept)
    n_changed, n_known = sum(len(here) for here, _ in overlap.replaced.values()), int(overlap.is_known.sum())
    added = Added(len(marks) - n_changed - n_known, n_changed, n_known)
    gone = {number: there for number, (_, there) in overlap.replaced.items() if len(there)}
    if n_known == len(marks) and not replaced:
        _write_again(project, engine, data, marks, origin)
        return added
    if n_known < len(marks):
        _require_free_place(project, origin, replaced)
        corrections = _corrections(project, marks, overlap)
        known = np.unique(
            np.concatenate(
                [marks.digests[:0], *(np.delete(one.digests, gone.get(number, [])) for number, one in others.items())]
            )
        )
        fresh = engine.transform(
            "fresh", KeepNewRows(np.sort(marks.rows[overlap.is_known]), np.intersect1d(known, marks.digests)), data
        )
        _add(project, engine, fresh, source, origin, corrections)
        project.settings = replace(project.settings, ids_restart=overlap.ids_restart)
        _remove(project, gone)
    if replaced:
        whole = {number: np.arange(len(project.marks()[number])) for number in replaced}
        added.n_replaced = sum(map(len, whole.values()))
        _erase(project, whole)
    elif model.no_text and added.n_new + added.n_changed < SEVERAL:
        project.erases = True  # The difference between two edits would show the words of these few.
    return added


def _overlap(project: Project, marks: Marks, others: Mapping[int, Marks], is_old: np.ndarray) -> Overlap:
    files = np.concatenate([marks.files[:0], *(project.origins[number].files for number in others)])
    overlap = with_old_rows(find_overlap(marks, others, files, project.settings.ids_restart), is_old)
    if overlap.ids_restart and not project.settings.ids_restart:
        log.info("Most ids that the folder has are those of other documents here, so ids no longer decide what is new.")
    for number, (here, _) in overlap.replaced.items():
        if len(here) and (origin := project.origins[number]).assignments:
            raise InputError(
                f"{len(here):,} rows have the ids of other rows in {origin.assignments}, which stay on the cluster. "
                f"To correct those, update with `replace` from {', '.join(origin.paths[:3])}."
            )
    return overlap


def _require_free_place(project: Project, origin: Origin, replaced: Collection[int]) -> None:
    for number, other in project.origins.items():
        if other.paths and origin.assignments and other.assignments == origin.assignments and number not in replaced:
            raise InputError(
                f"{origin.assignments} holds the rows of other documents, and an update writes only those of its batch. "
                "Give each batch its own `assignments`, or take the earlier one's place with `replace`."
            )


def _corrections(project: Project, marks: Marks, overlap: Overlap) -> Pins:
    """A document that the user has moved stays there when its text is corrected."""
    chosen, found = project.model.pins.take(project.model.pins.is_chosen), [Pins.none()]
    for number, (here, there) in overlap.replaced.items():
        places, was_moved = find_keys(project.marks()[number].word_digests[there], chosen.digests)
        found.append(Pins.of(marks.word_digests[here[was_moved]], chosen.nodes[places[was_moved]], is_chosen=True))
    return Pins.joined(found)


def _write_again(project: Project, engine: Engine, data: DataSet[Block], marks: Marks, origin: Origin) -> None:
    """A retry finds its batch added already. If the batch's rows are missing from the cluster, it writes them again."""
    for number, other in project.origins.items() if engine.lacks_assignments else ():
        if (other.fingerprint, other.assignments) == (origin.fingerprint, origin.assignments):
            own = project.marks()[number]
            skipped = np.delete(marks.rows, pairs(marks.hashes(marks.cells), own.hashes(marks.cells))[0])
            engine.label(
                Label(project.model, not project.model.no_text),
                engine.transform("fresh", KeepNewRows(np.sort(skipped), skipped[:0]), data),
            )
            return


def _add(
    project: Project, engine: Engine, data: DataSet[Block], source: Input, origin: Origin, corrections: Pins
) -> None:
    state, old = project.state, project.model
    number = max([*(batch.number for batch in old.batches), *(topic.batch for topic in old.tree.topics)]) + 1
    stage = Census(sample_size(old), fold_duplicates=True)
    census = engine.fold("census", stage, data)
    census["sample"] = stage.trim(census["sample"])
    with engine.progress.stage("sample"), one_blas_thread():
        model = learn_batch(state, census, number, project.digests())
    with engine.progress.stage("pins"):
        model = project.kept_in_place(replace(model, pins=Pins.joined([corrections, model.pins])), project.at_hand())
    n_added, _, n_distinct = map(int, census["totals"])
    model = replace(model, batches=[*old.batches, Batch(number, n_added, n_distinct, len(model.tree) > len(old.tree))])
    summary = replace(summary_pass(model, number, model.n_distinct), earlier=old).run(engine, data)
    model = replace(model, pins=Pins.joined([summary.pins, model.pins]))
    project.add_rows(
        number,
        NewRows(engine.label(Label(model, not model.no_text), data), source.kept, summary.marks),
        not model.no_text,
    )

    terms, n_wanted = model.vocabulary.terms, sample_size(model)
    sums = old.sums.on_terms(old.vocabulary.terms, terms).plus(summary.described(model))
    pools = Pools.joined([model.pools], terms)
    pools = pools and pools.thinned(model.tree, n_wanted, model.n_distinct)
    model = replace(
        without_spellings(model, sums), pools=pools, tree=_with_first_days(state, model.tree, summary.tally)
    )
    sample = Sample.joined([summary.sample, state.sample]).distinct()
    # A copy of an earlier document is quoted by its latest row, but is no newer for that.
    places, is_old = find_keys(sample.block.keys, state.sample.block.keys)
    sample.batches[is_old] = state.sample.batches[places[is_old]]
    sample = sample.on_terms(terms).thinned(model.tree, n_wanted, model.n_distinct)
    state = replace(state, model=model, sample=sample, evidence=None).counted(state.tally + summary.tally)
    project.state = replace(state, model=with_keywords(state.model, _doubled(old, state.model))).with_marks(
        summary.marks, summary.quotes
    )
    project.origins = project.origins | {number: origin}


def _with_first_days(earlier: State, tree: Tree, added: Tally) -> Tree:
    """Each new topic began with its first document, or today if the project has no dates."""
    has_dates, had_dates = ((tally.cells[:, DAY] != NO_DAY).any() for tally in (added, earlier.tally))
    if had_dates and not has_dates:
        warnings.warn("These documents have no dates, so the trends leave them out.", PeakMeansWarning, stacklevel=2)
    since = {}
    for node in range(len(earlier.model.tree), len(tree)):
        nodes, days = added.cells[:, NODE], added.cells[:, DAY]
        days = days[((nodes == node) | (tree.topic_of[nodes] == node)) & (days != NO_DAY)]
        today = "" if has_dates or had_dates else datetime.date.today().isoformat()
        since[node] = {"since": str(np.datetime64(int(days.min()), "D")) if len(days) else today}
    return tree.changed(since)


def _doubled(old: Model, new: Model) -> set[int]:
    """A topic keeps its keywords and its title, so that it is known again, unless a batch has doubled it."""
    return {
        node
        for table in new.levels
        for node in table.nodes[
            (table.sizes > 2 * table.total(old.sizes)) | [not one.keywords for one in table]
        ].tolist()
    }


def forget_rows(project: Project, ids: Sequence[str] = (), before: str | None = None) -> int:
    """Inside `Project.change`: erase documents by their ids or rows, or those before an ISO day. Says how many."""
    numbers, day = _numbers_of(project, ids), None if before is None else day_numbers([before])[0]
    if numbers or before:
        require_whole_rows(project, "Forgetting")
    gone = {}
    for number, marks in project.marks().items():
        is_gone = np.isin(marks.documents, numbers) | (day is not None and (marks.days < day) & (marks.days != NO_DAY))
        if is_gone.any():
            gone[number] = np.flatnonzero(is_gone)
    if gone:
        _erase(project, gone, day)
    return sum(map(len, gone.values()))


def unknown_ids(project: Project, ids: Sequence[str]) -> list[str]:
    known = {cell for column in ("id", "row") for _, _, cell in project.store.find(column, ids)}
    return [one for one in ids if one not in known]


def _numbers_of(project: Project, ids: Sequence[str]) -> list[int]:
    for number, marks in project.marks().items():
        if (origin := project.origins[number]).assignments and np.isin(hash_strings(ids), marks.cell(ID)).any():
            raise InputError(
                f"That document is among the rows in {origin.assignments}, which stay on the cluster. Take it out of "
                f"{', '.join(origin.paths[:3])}, and update with `replace`."
            )
    by_id = project.store.find("id", ids)
    for one, count in Counter(cell for _, _, cell in by_id).items() if project.settings.ids_restart else ():
        if count > 1:
            raise InputError(
                f'The ids start again in each export, and {count} documents have "{one}". Name one by its row.'
            )
    return [number for number, _, _ in (*by_id, *project.store.find("row", ids))]


def _remove(project: Project, gone: Mapping[int, np.ndarray], day: int | None = None) -> None:
    """Take rows out of the documents, the counts, the sample and the pins. Those on a cluster go whole, or by `day`."""
    if not gone:
        return
    state, every = project.state, project.marks()
    lost = Marks.joined([every[number].take(rows) for number, rows in gone.items()])
    stored = lost.documents[lost.documents >= 0]
    tally = state.tally - project.tally_of(stored)
    project.store.remove_documents(stored)
    for number, rows in gone.items():
        origin, left = project.origins[number], every[number].take(np.delete(np.arange(len(every[number])), rows))
        is_gone = (tally.cells[:, BATCH] == number) & (
            not len(left) or (day is not None and (tally.cells[:, DAY] < day) & (tally.cells[:, DAY] != NO_DAY))
        )
        tally = tally.where(~is_gone)
        project.put_marks(number, left if len(left) else None)
        # A file of one row has a digest of that row's text alone.
        origin = replace(
            origin, fingerprint="", files=np.setdiff1d(origin.files, every[number].take(rows).file_digests())
        )
        project.origins = {
            key: origin if key == number else one for key, one in project.origins.items() if len(left) or key != number
        }
    every = project.marks()
    if not tally.counts.sum():
        raise InputError("That would leave no documents. Delete the folder instead.")
    left = Marks.joined(list(every.values())) if every else lost.take(np.arange(0))
    digests, words = np.setdiff1d(lost.digests, left.digests), np.setdiff1d(lost.word_digests, left.word_digests)
    sample, model = state.sample.take(np.flatnonzero(~np.isin(state.sample.block.digests, digests))), state.model
    if len(sample):  # A copy may stay, but is not quoted in the words of one that went.
        sample = sample.quoting(
            np.isin(hash_strings(sample.block.documents.rows) + sample.block.digests, left.rows + left.digests)
        )
    pools = model.pools and model.pools.take(np.flatnonzero(~np.isin(model.pools.batches, [*gone.keys() - every])))
    model = replace(
        model,
        pins=model.pins.without(np.append(digests, words)),
        examples=model.examples and model.examples.without(words),
        pools=Pools.joined([pools], model.vocabulary.terms),
        batches=_recounted(model.batches, every, gone),
    )
    project.state = (
        replace(state, model=model, sample=sample, evidence=None).counted(tally).with_marks(lost, {}, sign=-1)
    )


def _recounted(batches: list[Batch], marks: Mapping[int, Marks], gone: Collection[int]) -> list[Batch]:
    found, seen = [], np.zeros(1, np.uint64)
    for batch in batches:
        if batch.number in marks:
            own = marks[batch.number]
            n_distinct, seen = len(np.setdiff1d(own.digests, seen)), np.union1d(seen, own.digests)
            found.append(replace(batch, size=len(own), distinct=n_distinct if own.digests.any() else batch.distinct))
        elif batch.number not in gone:
            found.append(batch)
    return found


def _erase(project: Project, gone: Mapping[int, np.ndarray], day: int | None = None) -> None:
    """Remove rows, and all that was learnt from them."""
    origins, n_terms = dict(project.origins), len(project.model.vocabulary.terms)
    require_whole_rows(project, "Replacing a batch", gone)
    _remove(project, gone, day)
    find_texts(project)
    documents = project.at_hand()
    has_all, state, n_gone = (
        project.has_all(documents),
        project.state,
        {number: len(rows) for number, rows in gone.items()},
    )
    is_kept = np.isin(state.model.repeats.keys, np.array([one.key for one in state.repeated], np.uint64))
    state = state.with_model(repeats=Repeats(state.model.repeats.keys[is_kept], state.model.repeats.targets[is_kept]))
    places = Pins.of(documents.digests, documents.nodes, documents.unfamiliar)
    if has_all and (state.model.pools or 2 * len(state.sample) < min(sample_size(state.model), state.model.n_distinct)):
        project.state = state
        project.take_sample(project.summarise(state.model, documents.blocks, places).sample)
        state = project.state
    rest = state.sample.take(np.flatnonzero(~np.isin(state.sample.block.digests, documents.digests)))
    remaining = state.sample.as_blocks() if state.model.pools else BlockStore([*documents.blocks, *rest.as_blocks()])
    model, held_by = without_rare_terms(state.model, remaining, n_gone, has_all)
    if state.model.pools and len(held_by) < (1 - _MOST_TERMS_LOST) * n_terms and gone.keys() & project.origins.keys():
        require_texts(project, "Forgetting so many rows")
        for origin in (one for number, one in project.origins.items() if number in gone and one.assignments):
            raise InputError(
                f"Under `no_text`, forgetting so many rows of the batch in {origin.assignments} would cost most of the "
                "model's words. Choose a day between two batches, or take the rows out and update with `replace`."
            )
    if n_terms and not len(held_by):
        raise InputError("The documents that would be left share no words. Delete the folder instead.")
    project.state = replace(state, model=model, sample=state.sample.on_terms(model.vocabulary.terms))
    model = project.kept_in_place(relearnt(project.state), documents)

    evidence = project.state.learning_sample() if model.pools else rest
    places = Pins.joined([places, Pins.of(evidence.block.digests, evidence.nodes, evidence.unfamiliar)])
    summary = project.summarise(model, evidence.as_blocks() if model.pools else remaining, places)
    if model.pools:
        sums = mentions_left(model, summary, held_by, sum(n_gone.values()))
    else:
        sums = summary.described(model)
    repeated = [replace(one, text=summary.quotes.get(one.key, "")) for one in state.repeated]
    state = replace(project.state, model=with_keywords(replace(model, sums=sums)), repeated=repeated)
    project.state = without_unseen_boilerplate(state, lambda: (batch.texts for batch in project.documents()), has_all)
    project.erases = True
    for place in sorted(
        {origins[number].assignments for number in gone}
        - {one.assignments for key, one in project.origins.items() if key not in gone}
        - {""}
    ):
        log.warning("warning: the rows themselves are still on the cluster, in %s. Remove them there.", place)
