"""All that the page shows, as plain values."""

from typing import Any

import numpy as np

import local_core
from local_core.data.blocks import PREVIEW_LENGTH
from local_core.methods.registry import METHODS
from local_core.model.keywords import closeness_to_centres, cohesion, keywords, profiles_of, topic_tree
from local_core.pipeline import Outcome
from local_core.text.analyzer import analyzer_for
from peakmeans.report.evidence import choice_evidence, peak_evidence, rounded
from peakmeans.report.layout import lay_out, nearest_other
from peakmeans.report.phrases import describe_topics
from peakmeans.report.shown import clipped, shareable_path, show_documents, simplified_forms

_FEWEST_MAPPED_DIMENSIONS = 4
"""With fewer, a map would be taken for a plot of the columns, whose values unit rows no longer hold."""


def report_content(outcome: Outcome, parameters: dict[str, Any]) -> dict[str, Any]:
    model, showcase, fit = outcome.model, outcome.showcase, outcome.fit
    profiles, form = profiles_of(model), model.form
    closeness = closeness_to_centres(profiles, showcase)
    rivals = nearest_other(closeness, showcase.labels)
    has_map = form.terms is not None or showcase.points.shape[1] >= _FEWEST_MAPPED_DIMENSIONS
    layout = lay_out(profiles, showcase, closeness, rivals)
    shown = show_documents(profiles, showcase, rivals, layout.documents)
    texts = showcase.documents.texts
    words, phrases = keywords(model), [list[str]() for _ in profiles.sizes]
    has_text = form.terms is not None and any(texts)
    if has_text and form.terms is not None:
        words, phrases = describe_topics(words, texts, showcase.labels, analyzer_for(form.terms))
    columns = {
        "name": [clipped(name) for name in model.names],
        "size": profiles.sizes.tolist(),
        "cohesion": rounded(cohesion(profiles)),
        "keywords": words,
        "phrases": phrases,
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
        "isSample": shown.n_in_topics < int(profiles.distinct.sum()),
        "previewLength": PREVIEW_LENGTH,
        "counts": {
            "documents": outcome.n_documents,
            "distinct": outcome.n_distinct,
            "withoutTerms": outcome.n_without_terms,
            "unassigned": outcome.n_unassigned,
        },
        "topics": [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)],
        "documents": shown.records,
        "simplified": simplified_forms(texts),
        "tree": [[int(left), int(right), *rounded([loss])] for left, right, loss in topic_tree(profiles)],
        "peaks": peak_evidence(fit.peaks) if fit and fit.peaks else None,
        "choice": choice_evidence(fit.choice) if fit and fit.choice else None,
    }


def _settings(parameters: dict[str, Any]) -> list[str]:
    given = {name: value for name, value in parameters.items() if value is not None and name != "n_clusters"}
    return [f"{name} = {shareable_path(str(value))}" for name, value in given.items()]
