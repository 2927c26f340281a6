"""All that the page shows, as plain values."""

from typing import Any

import numpy as np

import local_core
from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.methods.registry import METHODS
from local_core.model.repeats import REPEATED
from local_core.model.summary import closeness_to_centres, typical_documents
from local_core.model.table import subtopic_rows
from local_core.model.tree import topic_tree
from local_core.pipeline import Run
from peakmeans.report.evidence import choice_evidence, peak_evidence, rounded
from peakmeans.report.layout import lay_out, nearest_other
from peakmeans.report.shown import clipped, shareable_path, show_documents, simplified_forms

_FEWEST_MAPPED_DIMENSIONS = 4
"""With fewer, a map would be taken for a plot of the columns, whose values unit rows no longer hold."""


def report_content(run: Run, parameters: dict[str, Any]) -> dict[str, Any]:
    model, showcase, fit = run.model, run.showcase, run.fit
    topics, form = model.topics, model.form
    closeness = closeness_to_centres(topics, showcase)
    rivals = nearest_other(closeness, showcase.labels)
    has_map = form.terms is not None or showcase.points.shape[1] >= _FEWEST_MAPPED_DIMENSIONS
    layout = lay_out(topics, showcase, closeness, rivals)
    shown = show_documents(topics, showcase, rivals, layout.documents)
    texts = showcase.documents.texts
    has_text = form.terms is not None and any(texts)
    columns = {
        "name": [clipped(name) for name in topics.names],
        "isRepeated": [origin == REPEATED for origin in topics.origins],
        "size": topics.sizes.tolist(),
        "cohesion": rounded(topics.cohesion),
        "title": topics.titles,
        "keywords": topics.keywords,
        "phrases": run.phrases,
        "subtopics": _subtopics(run),
        "typical": shown.typical,
        "doubtful": shown.doubtful,
        "island": np.round(layout.islands, 3).tolist(),
    }
    return {
        "version": local_core.__version__,
        "inputs": [shareable_path(str(path)) for path in parameters.get("inputs", ())],
        "method": model.method,
        "settings": _settings(model.parameters),
        "givenK": model.parameters.get("n_clusters") is not None,
        "edited": fit is None,
        "relabels": METHODS[model.method].labels_new_documents,
        "needsVectors": form.terms is not None and form.dimensions is not None and form.encoder is None,
        "isNumeric": form.terms is None,
        "hasText": has_text,
        "hasMap": has_map,
        "isSample": shown.n_in_topics < int(topics.distinct.sum()),
        "previewLength": PREVIEW_LENGTH,
        "counts": {
            "documents": run.counts["documents"],
            "distinct": run.counts["distinct"],
            "withoutTerms": run.counts["without_terms"],
            "copies": run.n_unassigned_copies,
            "unassigned": run.counts["unassigned"],
        },
        "topics": [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)],
        "documents": shown.records,
        "simplified": simplified_forms(texts),
        "tree": [[int(left), int(right), *rounded([loss])] for left, right, loss in topic_tree(topics)],
        "peaks": peak_evidence(fit.peaks) if fit and fit.peaks else None,
        "choice": choice_evidence(fit.choice) if fit and fit.choice else None,
    }


def _subtopics(run: Run) -> list[list[dict[str, Any]]]:
    """Each topic's, largest first, with the preview of a typical document."""
    found: list[list[dict[str, Any]]] = [[] for _ in run.model.topics.names]
    if table := run.model.subtopics:
        typical = typical_documents(table, run.showcase.points, run.showcase.parts, 1)
        for row in sorted(subtopic_rows(table), key=lambda row: -row["size"]):
            example = "".join(run.showcase.documents.texts[at] for at in typical[row["subtopic"]])
            found[row["cluster"]].append(
                {name: row[name] for name in ("subtopic", "size", "title")} | {"example": example}
            )
    return found


def _settings(parameters: dict[str, Any]) -> list[str]:
    given = {name: value for name, value in parameters.items() if value is not None and name != "n_clusters"}
    return [f"{name} = {shareable_path(str(value))}" for name, value in given.items()]
