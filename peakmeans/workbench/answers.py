"""What the page is told, as plain values."""

from typing import Any

import numpy as np

from local_core.trends.tables import Timeline
from peakmeans.workbench import search
from peakmeans.workbench.editions import Edition
from peakmeans.workbench.edits import MAX_CHOSEN_DOCUMENTS, MAX_NAME_CHARACTERS
from peakmeans.workbench.folder import own_files
from peakmeans.workbench.search import MAX_QUERY_CHARACTERS
from peakmeans.workbench.selection import Selection
from peakmeans.workbench.uploads import MAX_UPLOAD_BYTES
from peakmeans.workbench.workbench import Workbench

PAGE_SIZE = 30


def status(workbench: Workbench) -> dict[str, Any]:
    undo, redo = (step and step[1].action for step in map(workbench.history.step, (-1, 1)))
    return {
        "version": workbench.edition.version,
        "undo": undo,
        "redo": redo,
        "isSaving": workbench.is_saving,
        "saveError": workbench.save_error,
        "lostChanges": workbench.n_lost_changes,
    }


def overview(workbench: Workbench, language: str) -> dict[str, Any]:
    edition = workbench.edition
    return {
        "version": edition.version,
        "folder": workbench.folder.resolve().name,
        "content": edition.content_in(language),
        "learns": edition.learns,
        "hasViews": edition.result is not None,
        "readOnly": edition.obstacle,
        "texts": edition.texts,
        "keepsNoText": workbench.keeps_no_text,
        "documents": len(edition.catalogue),
        "unassigned": int(np.count_nonzero(edition.labels.clusters < 0)),
        "hasUnfamiliar": bool(edition.labels.unfamiliar[edition.labels.clusters >= 0].any()),
        "hasMoved": bool(edition.labels.moved.any()),
        "periods": _periods(edition.catalogue.timeline),
        "groups": list(edition.catalogue.groups),
        "limits": {
            "name": MAX_NAME_CHARACTERS,
            "query": MAX_QUERY_CHARACTERS,
            "chosen": MAX_CHOSEN_DOCUMENTS,
            "upload": MAX_UPLOAD_BYTES,
        },
    }


def _periods(timeline: Timeline | None) -> list[dict[str, Any]]:
    if timeline is None:
        return []
    shown = range(len(timeline.names))[timeline.usual]
    spans = zip(timeline.names, timeline.first_days, timeline.last_days, timeline.is_partial.tolist(), strict=True)
    return [
        {"name": name, "from": first, "to": last, "isPartial": is_partial, "isShown": at in shown}
        for at, (name, first, last, is_partial) in enumerate(spans)
    ]


def files(workbench: Workbench) -> list[str]:
    return sorted(own_files(workbench.folder))


def page_of(workbench: Workbench, edition: Edition, selection: Selection, start: int) -> dict[str, Any]:
    query, catalogue, labels = selection.filters.query, edition.catalogue, edition.labels
    documents = []
    for at in selection.positions[start : start + PAGE_SIZE].tolist():
        pieces, is_cut = search.excerpt(workbench.index.text(catalogue.texts[at]), query)
        documents.append(
            {
                "position": at,
                "row": catalogue.rows[at],
                "id": catalogue.ids[at],
                "isNamed": query.names(catalogue.ids[at]) or query.names(catalogue.rows[at]),
                "topic": int(labels.clusters[at]),
                "subtopic": int(labels.subtopics[at]),
                "score": float(labels.scores[at]),
                "also": labels.also[at],
                "isUnfamiliar": bool(labels.unfamiliar[at]),
                "day": catalogue.day_of(at),
                "groups": list(catalogue.groups_of(at).items()),
                "pieces": pieces,
                "isCut": is_cut,
            }
        )
    counts = selection.counts(edition.model.n_clusters, edition.n_subtopics)
    return {"version": edition.version, "total": len(selection.positions), "counts": counts, "documents": documents}


def difference(before: Edition, after: Edition) -> dict[str, Any]:
    """How many documents were added, how many have another topic number, and which topics are new."""
    old, new = before.labels.clusters, after.labels.clusters
    n_common = min(len(old), len(new))
    return {
        "added": len(new) - len(old),
        "moved": int(np.count_nonzero(old[:n_common] != new[:n_common])),
        "newTopics": list(range(before.model.n_clusters, after.model.n_clusters)),
    }
