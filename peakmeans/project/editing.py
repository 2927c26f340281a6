"""The one edit path, under the command line, Python and the workbench alike."""

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from local_core.arrays import adding_matrix, find_keys, hash_strings
from local_core.data.block_maker import BlockMaker
from local_core.data.blocks import Block, concatenate_blocks
from local_core.data.documents import Documents
from local_core.engine.machine import Machine
from local_core.engine.parallel import parallel_map
from local_core.engine.progress import log
from local_core.engine.stage import Columns, DataSet
from local_core.errors import InputError, PeakMeansWarning
from local_core.fitting import block_maker_of
from local_core.learning.corrections import Resorting, add_guide, let_similar_follow, name_parts, split
from local_core.learning.relearning import require_learning
from local_core.methods.guide import Guide, warn_of_empty_topics
from local_core.methods.registry import METHODS
from local_core.topics.hierarchy import cut_tree, topic_joins
from local_core.topics.keywords import with_keywords
from local_core.topics.labelling import node_columns
from local_core.topics.model import Model
from local_core.topics.pins import Pins, find_conflicts
from local_core.topics.sample import SEVERAL, Sample
from local_core.topics.tree import GUIDED, SET_ASIDE, Tree, name_key
from peakmeans.encoder.encoding import with_vectors
from peakmeans.project.inputs import require_texts
from peakmeans.project.migration import require_whole_rows
from peakmeans.project.project import AtHand, Project
from peakmeans.readers.inputs import Input

Reference = int | str
"""A topic's number, a subtopic's as in "s17", or a name."""
NEW_TOPIC = "new"
_FORMS = {
    "names": '{0: "Billing"}',
    "moves": '{"T17": 2}',
    "split": "{2: 3}",
    "under": '{"s17": 2}',
    "merge": "[[1, 4]]",
    "drop": "[5]",
}
_NOTICEABLE = 0.1
"""A topic gets new keywords only if it gains or loses this share of its documents, so that titles do not flicker."""
_TAKEN_OVER = 0.7
"""An unnamed topic that loses this share of its documents to one guided topic is that topic."""


@dataclass(frozen=True)
class Changes:
    """They are made in this order. Every number is one from before them, and a name may be an old or a new one."""

    names: Mapping[Reference, str] = field(default_factory=dict)
    guide: Callable[[BlockMaker], Guide] | None = None
    moves: Mapping[Any, Reference] = field(default_factory=dict)
    """By a document's row, id or line number. -1 sets it aside."""
    similar: bool = False
    """Let similar documents follow the moved ones."""
    under: Mapping[Reference, Reference] = field(default_factory=dict)
    split: Mapping[Reference, int | None] = field(default_factory=dict)
    """The number of parts of each, or None to choose it."""
    merge: Sequence[Sequence[Reference]] = ()
    drop: Sequence[Reference] = ()
    coarsen: int | None = None
    renumber: bool = False

    def __post_init__(self) -> None:
        forms = {name: isinstance(getattr(self, name), Mapping) for name in ("moves", "split", "under")} | {
            "names": isinstance(self.names, Mapping) and all(isinstance(name, str) for name in self.names.values()),
            "merge": _is_list(self.merge) and all(map(_is_list, self.merge)),
            "drop": _is_list(self.drop),
        }
        for name, is_right in forms.items():
            if not is_right:
                raise InputError(f"{name} must be like {_FORMS[name]}, not {getattr(self, name)!r}.")
        if self.similar and not self.moves:
            raise InputError("`similar` lets documents follow those that are moved. Name some to move.")


def _is_list(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def apply(project: Project, changes: Changes, others: Input | None = None) -> None:
    """Make the changes, inside `Project.change`. With `others`, the moves name documents among those."""
    before = project.model.tree
    old_names = {node: before[node].name for node in before.present}
    named = {before.find(topic): {"name": " ".join(name.split())} for topic, name in changes.names.items()}
    project.state = project.state.with_model(tree=before.changed(named))
    groups = _guide(project, changes.guide) if changes.guide else []
    tree = project.model.tree

    def node_of(topic: Reference) -> int:
        return tree.find(topic, old_names)

    splits = {node_of(topic): n_parts for topic, n_parts in changes.split.items()}
    merges, drops = [list(map(node_of, group)) for group in changes.merge], list(map(node_of, changes.drop))
    parents = {node_of(part): _parent(tree, topic, node_of) for part, topic in changes.under.items()}
    _require_no_clash(tree, splits, merges, drops, parents)
    if changes.moves:
        nodes = [SET_ASIDE if str(topic).strip() == "-1" else node_of(topic) for topic in changes.moves.values()]
        _move(project, _find(project, list(map(str, changes.moves)), others), np.array(nodes), changes.similar)
    _regroup(project, lambda tree: functools.reduce(lambda one, pair: one.placed_under(*pair), parents.items(), tree))
    for node, n_parts in splits.items():
        _split(project, node, n_parts)
    merges += [group for group in groups if {*splits, *drops}.isdisjoint(group)]
    _regroup(project, lambda tree: functools.reduce(Tree.merged, merges, tree))
    _regroup(project, lambda tree: tree.dropped(tree.current[drops].tolist()))
    if changes.coarsen is not None:
        _regroup(
            project, lambda tree: functools.reduce(Tree.merged, _coarse_groups(project.model, changes.coarsen), tree)
        )
    tree = project.model.tree.renumbered() if changes.renumber else project.model.tree
    _require_distinct_names(tree, old_names)
    has_other_topics = tree.present != before.present or changes.guide or changes.moves or parents
    project.state = replace(project.state, evidence=None if has_other_topics else project.state.evidence).with_model(
        tree=tree
    )


def _parent(tree: Tree, topic: Reference, node_of: Callable[[Reference], int]) -> int | None:
    if name_key(str(topic)) != NEW_TOPIC:
        return node_of(topic)
    if any(name_key(tree[node].name) == NEW_TOPIC for node in tree.top_level):
        raise InputError(f'"{topic}" could be the topic of that name, or a new one. Give its number, or rename it.')
    return None


def _require_no_clash(
    tree: Tree, splits: Collection[int], merges: list[list[int]], drops: list[int], parents: Mapping[int, int | None]
) -> None:
    merged = {node for group in merges for node in group}
    for group in merges:
        if len(set(group)) < 2:
            raise InputError(
                f"Name at least two different clusters to merge, not {[tree[one].reference for one in group]}."
            )
    for node in sorted(merged.intersection(drops)):
        raise InputError(f"Cluster {tree[node].reference} is to be both merged and dropped. Choose one.")
    for node in sorted({*merged, *drops, *splits}):
        parent = tree[node].parent if node not in parents else parents[node]
        if (node in splits and node in {*merged, *drops}) or (parent is not None and tree.current[parent] in splits):
            whole = tree[node if node in splits and node in {*merged, *drops} else tree.topic_of[node]].reference
            raise InputError(
                f"Cluster {whole} is to be split, and also changed in another way. Do one, and then the other."
            )


def _require_distinct_names(tree: Tree, old_names: Mapping[int, str]) -> None:
    """An earlier release allowed equal names, so only those that have changed are checked."""
    for node in (node for node in tree.present if tree[node].name and tree[node].name != old_names.get(node)):
        if re.fullmatch(r"[sS]\d+", name := tree[node].name):
            raise InputError(f'"{name}" would be taken for a subtopic\'s number. Choose another name.')
        for other in (one for one in tree.present if one != node and name_key(tree[one].name) == name_key(name)):
            raise InputError(
                f'Clusters {tree[other].reference} and {tree[node].reference} would both be called "{name}". '
                "Choose another name, or merge the two."
            )


def _coarse_groups(model: Model, n_clusters: Any) -> list[list[int]]:
    """The topics that meet when the most alike are merged until so many are left."""
    if not isinstance(n_clusters, Integral) or not 1 <= int(n_clusters) <= model.n_clusters:
        raise InputError(f"The model has {model.n_clusters} clusters, so it cannot be coarsened to {n_clusters}.")
    # A guided topic that is still empty is like no other, and would be kept in place of a real one.
    n_waiting = sum(
        topic.origin == GUIDED and not size for topic, size in zip(model.topics, model.topics.sizes, strict=True)
    )
    groups = cut_tree(topic_joins(model.topics), int(n_clusters) + n_waiting)
    return [model.topics.nodes[groups == group].tolist() for group in np.unique(groups)]


def _regroup(project: Project, change: Callable[[Tree], Tree]) -> None:
    """Change the tree alone. Topics that now hold other nodes get new keywords, and their documents new scores."""
    old = project.model.tree
    if (tree := change(old)).topics == old.topics:
        return
    cited = {
        node: rows
        for node, rows in project.state.cited.items()
        if tree[node].parent is not None or set(old.children(node)) <= set(tree.children(node))
    }
    nodes, model = np.arange(len(old)), replace(project.model, tree=tree)
    has_moved = (tree.topic_of[nodes] != old.topic_of[nodes]) & tree.is_counted[nodes]
    is_other = has_moved | (tree.current[nodes] != old.current[nodes]) | ~tree.is_counted[nodes]
    is_other &= old.is_counted[nodes]
    touched = {*tree.topic_of[nodes[is_other]], *old.topic_of[nodes[is_other]], *tree.current[nodes[is_other]]}
    is_merged = {
        node
        for node in touched
        if tree[node].parent is None or (tree.current == node).sum() > (old.current == node).sum()
    }
    project.state = replace(project.state, model=with_keywords(model, is_merged), cited=cited).counted(
        project.state.tally
    )
    if has_moved.any() and METHODS[model.method].labels_new_documents:
        stored = project.store.columns(["node"])
        is_there = np.isin(tree.topic_of[stored["node"]], tree.topic_of[nodes[has_moved]])
        _score(project, project.at_hand(itertools.compress(stored["number"], is_there)))


def _score(project: Project, documents: AtHand) -> None:
    """Store where the model puts these documents, and how sure it is."""
    model = project.model

    def placed(item: tuple[Block, slice]) -> Columns:
        return {"number": documents.numbers[item[1]].tolist()} | node_columns(model, model.place(item[0]))

    project.change_rows(parallel_map(placed, documents, 2))


def _find(project: Project, names: list[str], others: Input | None) -> Block:
    """The documents with these names, in their order."""
    form = project.model.form
    if others is None:
        numbers = _named(names, project.store.find)
        require_texts(project, "A move", numbers)
        batches, places = list(project.documents(set(numbers))), np.unique(numbers, return_inverse=True)[1]
    else:
        batches = list(others.batches(replace(form, encoder=None)))
        every = Documents.concatenate(batches)
        cells = {"row": every.rows, "id": every.ids, "line": [row.rpartition(":")[2] for row in every.rows]}
        numbers = _named(names, lambda column, _: zip(itertools.count(), every.rows, cells[column]))
        wanted, places = np.unique(numbers, return_inverse=True)
        ends = np.cumsum(list(map(len, batches)))
        batches = [
            batches[at].take([row - ends[at] + len(batches[at])])
            for row in wanted
            for at in [ends.searchsorted(row, "right")]
        ]
        batches = [with_vectors(batch, form, project.workers) if form.encoder else batch for batch in batches]
    block = concatenate_blocks(list(map(block_maker_of(project.model, previews=True), batches))).take(places)
    for row in np.flatnonzero(block.keys == 0):
        raise InputError(f"{block.documents.rows[row]} has no words, so it cannot be put into a topic.")
    return block


def _named(names: list[str], find: Callable[[str, list[str]], Iterable[tuple[int, str, str]]]) -> list[int]:
    """The number of each document, by its row, or else by its id, or else by the number at the end of its row."""
    found: dict[str, list[tuple[int, str]]] = {}
    for column in ("row", "id", "line"):
        wanted = set(names) - found.keys() - {""}
        for number, row, cell in find(column, list(wanted)) if wanted else ():
            if cell in wanted:
                found.setdefault(cell, []).append((number, row))
    for name in names:
        if name not in found:
            raise InputError(f'No document has the row or id "{name}". Copy it from the assignments.')
        if len(found[name]) > 1:
            raise InputError(
                f'"{name}" could be {found[name][0][1]} or {found[name][1][1]}. Name the document by its whole row.'
            )
    return [found[name][0][0] for name in names]


def _move(project: Project, block: Block, nodes: np.ndarray, with_similar: bool) -> None:
    """Pin documents, and their copies, to other nodes. No other document moves unless `with_similar`."""
    for row, other in find_conflicts(block, nodes):
        one, two = block.documents.rows[other], block.documents.rows[row]
        message = f"{one} and {two} have the same words, so they cannot go to different topics. Both follow the first."
        warnings.warn(message, PeakMeansWarning, stacklevel=2)
    state, model = project.state, project.model
    present = model.place(block).nodes
    nodes = model.with_subtopics(block, np.where(model.tree.topic_of[present] == nodes, present, nodes))
    chosen = Pins.of(block.word_digests, nodes, is_chosen=True)
    copies = [
        marks.take(np.flatnonzero(np.isin(marks.word_digests, chosen.digests))) for marks in project.marks().values()
    ]
    moved = Pins.joined(
        [
            Pins.of(block.digests, chosen.nodes[chosen.digests.searchsorted(block.word_digests)]),
            *(
                Pins.of(marks.digests, chosen.nodes[chosen.digests.searchsorted(marks.word_digests)])
                for marks in copies
            ),
        ]
    )
    places, is_moved = find_keys(state.sample.block.digests, moved.digests)
    sample = replace(
        state.sample,
        nodes=np.where(is_moved, np.append(moved.nodes, 0)[places], state.sample.nodes),
        unfamiliar=state.sample.unfamiliar & ~is_moved,
    )
    pins = Pins.joined([chosen, model.pins.without(moved.digests)])
    state = state.not_citing(np.concatenate([hash_strings([]), *(marks.rows for marks in copies)]))
    project.state = replace(state, sample=sample).with_model(
        pins=pins, examples=model.examples and model.examples.without(chosen.digests)
    )
    numbers, words = (
        np.concatenate([np.empty(0, kind), *(vars(marks)[name] for marks in copies)])
        for name, kind in (("documents", int), ("word_digests", np.uint64))
    )
    order = np.argsort(numbers)[np.count_nonzero(numbers < 0) :]
    placed = {"node": chosen.nodes[chosen.digests.searchsorted(words[order])].tolist(), "score": [1.0] * len(order)}
    project.change_rows(
        [placed | {"number": numbers[order].tolist(), "also": [[]] * len(order), "unfamiliar": [False] * len(order)}]
    )
    if (numbers < 0).any():
        _warn_of_cluster()
    _shift_sums(project, model, [block], Pins.of(block.digests, present), moved)
    if with_similar and (nodes != SET_ASIDE).any():
        rows = np.flatnonzero(nodes != SET_ASIDE)
        leaders = Sample.of(block.take(rows), nodes[rows], 1)
        require_texts(project, "Moving similar documents")
        old, new = _resort(project, *let_similar_follow(project.state, leaders), project.at_hand())
        log.info("Similar documents that followed: %d.", np.count_nonzero(old != new))


def _guide(project: Project, guide_for: Callable[[BlockMaker], Guide]) -> list[list[int]]:
    """Gives each unnamed topic that a guided one has taken over, together with that one."""
    require_learning(project.model.method, "take a guide")
    require_texts(project, "A guide")
    model, resorting, nodes = add_guide(project.state, guide_for(block_maker_of(project.model, previews=True)))
    words = np.concatenate([np.empty(0, np.uint64), *(marks.word_digests for marks in project.marks().values())])
    model = replace(model, examples=model.examples and model.examples.among(words))
    old, new = (model.tree.topic_of[some] for some in _resort(project, model, resorting, project.at_hand()))
    tree, topics = model.tree, model.tree.topic_of[nodes]
    if project.has_rows:
        warn_of_empty_topics(
            [tree[node].name for node in topics], project.model.topics.sizes[tree.topic_places[topics]]
        )
    return [
        [topic, guided]
        for topic in tree.top_level.tolist()
        for guided in topics.tolist()
        if not tree[topic].name
        and topic != guided
        and np.sum(new[old == topic] == guided) > _TAKEN_OVER * np.sum(old == topic)
    ]


def _split(project: Project, node: int, n_parts: int | None) -> None:
    state, tree = project.state, project.model.tree
    stored = project.store.columns(["node"])

    def is_inside(nodes: Any) -> np.ndarray:
        return ((tree.topic_of[nodes] == node) | (tree.current[nodes] == node)) & tree.is_counted[nodes]

    require_texts(project, "A split", itertools.compress(stored["number"], is_inside(stored["node"])))
    documents = project.at_hand()
    inside = [
        replace(block.take(np.flatnonzero(is_inside(documents.nodes[part]))), spellings=block.spellings)
        for block, part in documents
    ]
    if not project.has_all(documents):
        rest = state.learning_sample()
        rest = rest.take(np.flatnonzero(is_inside(rest.nodes) & ~np.isin(rest.block.digests, documents.digests)))
        inside += rest.as_blocks()
    model, resorting, parts = split(Machine(project.workers), inside, project.model, node, n_parts)
    _resort(project, model, resorting, documents)
    project.state = project.state.with_model(tree=name_parts(project.model.tree, parts))


def _resort(project: Project, model: Model, resorting: Resorting, documents: AtHand) -> tuple[np.ndarray, np.ndarray]:
    """Take up a new classifier, and move the documents that are to move. Gives the nodes before and after."""
    before, sample = project.model, project.state.sample
    nodes = documents.column(lambda block, part: resorting(block, documents.nodes[part]))
    resorted = replace(sample, nodes=resorting(sample.block, sample.nodes)) if len(sample) else sample
    pins = project.pins_for(model, documents, nodes)
    if not project.has_all(documents) and not any(origin.assignments for origin in project.origins.values()):
        pins = Pins.joined([pins, before.pins.without(documents.digests)])  # A split needs only its own documents.
    project.state = replace(project.state, model=replace(model, pins=pins), sample=resorted, cited={})
    _score(project, documents)
    if project.has_all(documents):
        redescribe(project, documents.blocks, _noticeably_changed(before, project.model, documents.nodes, nodes))
        return documents.nodes, nodes
    others = np.flatnonzero(~np.isin(sample.block.digests, documents.digests))
    blocks, digests = (
        [*documents.blocks, *sample.take(others).as_blocks()],
        np.append(documents.digests, sample.block.digests[others]),
    )
    old, new = np.append(documents.nodes, sample.nodes[others]), np.append(nodes, resorted.nodes[others])
    _shift_sums(project, before, blocks, Pins.of(digests, old), Pins.of(digests, new))
    if remote := [number for number, origin in project.origins.items() if origin.assignments]:
        project.origins = project.origins | {
            number: replace(project.origins[number], is_stale=True) for number in remote
        }
        _warn_of_cluster()
    return documents.nodes, nodes


def _warn_of_cluster() -> None:
    message = (
        "The model has changed, but the documents on the cluster keep their assignments and their counts. "
        "Update with `replace` to sort a batch again."
    )
    warnings.warn(message, PeakMeansWarning, stacklevel=2)


def _noticeably_changed(before: Model, after: Model, old: np.ndarray, new: np.ndarray) -> set[int]:
    """The topics and subtopics that have gained or lost a noticeable share, as documents went from old nodes to new."""
    tree, found = after.tree, set(range(len(before.tree), len(after.tree)))
    for level in (tree.topic_of, tree.current):
        has_moved = level[old] != level[new]
        n_moved = np.bincount(np.append(level[old][has_moved], level[new][has_moved]) + 2, minlength=len(tree) + 2)[2:]
        sizes = adding_matrix(level[: len(before.sizes)], len(tree)) @ before.sizes
        found |= set(np.flatnonzero(n_moved > _NOTICEABLE * sizes).tolist())
    return found


def _shift_sums(project: Project, before: Model, blocks: Sequence[Block], old: Pins, new: Pins) -> None:
    """Move some documents' words from their old nodes to their new ones, if that makes a difference to any."""
    model, nodes = project.model, new.nodes[new.digests.searchsorted(old.digests)]
    changed, has_moved = (
        _noticeably_changed(before, model, old.nodes, nodes),
        model.tree.current[nodes] != model.tree.current[old.nodes],
    )
    # Without text, the difference between two edits must not show the words of a document.
    if not changed or np.count_nonzero(has_moved) < (SEVERAL if model.no_text else 1):
        return
    parts = (block.take(np.flatnonzero(np.isin(block.digests, old.digests[has_moved]))) for block in blocks)
    moved, free = [block for block in parts if len(block)], replace(model, pins=Pins.none())
    gained, lost = (project.summarise(free, moved, places).described(model) for places in (new, old))
    model = with_keywords(replace(model, sums=model.sums.plus(gained).plus(lost, -1)), changed)
    project.state = replace(project.state, model=model)


def redescribe(project: Project, blocks: DataSet[Block], nodes: Collection[int] | None) -> None:
    """Draw the sample again from all documents, sum up their words, and give some nodes, or all, new keywords."""
    summary = project.summarise(project.model, blocks, Pins.none())
    project.take_sample(summary.sample)
    model = with_keywords(replace(project.model, sums=summary.described(project.model)), nodes)
    project.state = replace(project.state, model=model)


def set_outliers(project: Project, outliers: bool) -> None:
    if outliers != project.model.outliers:
        require_whole_rows(project, "Changing `outliers`")
        project.state = project.state.with_model(outliers=outliers).counted(project.state.tally)


def erase_text(project: Project) -> None:
    """Keep no text from now on. `Project.change` does the rest when it saves."""
    if not project.model.no_text:
        project.store.erase_texts()
        project.state, project.settings = (
            project.state.with_model(no_text=True),
            replace(project.settings, keep_columns=False),
        )
        project.erases = True
