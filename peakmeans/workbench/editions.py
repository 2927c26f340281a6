"""The results in one state, as the page shows them. Only this module calls the use cases of `api.py`."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from local_core.errors import InputError
from local_core.methods.registry import METHODS
from local_core.run import Run
from local_core.topics.model import Model
from peakmeans import api
from peakmeans.exports.model_file import load_model
from peakmeans.readers.inputs import Paths
from peakmeans.report import report_content, report_language, topic_labels
from peakmeans.result import Result
from peakmeans.workbench.catalogue import Catalogue, Indexer, Labels
from peakmeans.workbench.read_only import Written, plain_content

Changes = dict[str, Any]
"""The keywords of `api.change`."""


@dataclass
class Edition:
    model: Model
    catalogue: Catalogue
    labels: Labels
    texts: str
    """What the index holds of the documents: "whole", "previews" or "none"."""
    result: Result | None = None
    obstacle: dict[str, str] | None = None
    """Why there is no result to edit: its `kind` is "method" or "inputs", and `detail` is a message."""
    version: int = 0
    _contents: dict[str, dict[str, Any]] = field(default_factory=dict, init=False)

    @property
    def learns(self) -> bool:
        """Whether topics and batches can be added."""
        return self.result is not None and METHODS[self.model.method].learns

    @property
    def n_subtopics(self) -> int:
        return len(self.model.subtopics or ())

    @functools.cached_property
    def language(self) -> str:
        return report_language(self.model, self.result.options.language if self.result else None)

    @functools.cached_property
    def topic_labels(self) -> list[str]:
        return topic_labels(self.model.topics, self.language)

    def content_in(self, language: str) -> dict[str, Any]:
        """For the report's views. Any language but "en" and "zh" stands for the results' own."""
        language = language if language in ("en", "zh") else self.language
        if language not in self._contents:
            self._contents[language] = (
                report_content(self.result.run, self.result.parameters | {"language": language})
                if self.result
                else plain_content(self.model, language)
            )
        return self._contents[language]

    def editable(self) -> Result:
        if self.result is None:
            raise InputError(f"These results cannot be edited. {(self.obstacle or {}).get('detail', '')}".strip())
        return self.result

    def have_words(self) -> np.ndarray:
        """Only those documents can be put into a topic."""
        return np.concatenate([block.keys != 0 for block in self.editable().run.data or ()])

    def changed(self, changes: Changes) -> "Edition":
        result = api.change(self.editable(), **changes)
        labels = self.labels if changes.keys() == {"names"} else Labels.of(result.columns)
        if changes.keys() & {"moves", "guide"}:
            labels.moved = self.labels.moved | (labels.clusters != self.labels.clusters)
        return replace(self, model=result.run.model, result=result, labels=labels)

    def restored(self, run: Run) -> "Edition":
        """With an earlier run on the same documents."""
        now = self.editable()
        result = Result(replace(run, data=now.run.data), now.engine, now.source, now.options, now.past)
        return replace(self, model=result.run.model, result=result, labels=Labels.of(result.columns))


def open_edition(folder: Path, inputs: Sequence[str], index: Indexer) -> Edition:
    """If the recorded inputs are lost, the results can still be read. Wrong `inputs` are the user's to correct."""
    data, model = Paths(inputs) or None, load_model(folder)
    if "-" in inputs:
        raise InputError("The workbench reads its input more than once, which standard input does not allow.")
    try:
        if not METHODS[model.method].labels_new_documents:
            written, source = Written.of(folder), api.recorded_input(folder, data)
            catalogue = Catalogue.read(written.checked(source, model), index, written.period)
            texts = "whole" if source.has_text else "none"
            return Edition(model, catalogue, written.labels, texts, obstacle={"kind": "method", "detail": ""})
        result = api.reopen(folder, data)
    except InputError as error:
        if inputs:
            raise
        written = Written.of(folder, cause=error)
        catalogue = Catalogue.read(lambda: written.documents, index, None)
        texts = "previews" if any(any(batch.texts) for batch in written.documents) else "none"
        return Edition(model, catalogue, written.labels, texts, obstacle={"kind": "inputs", "detail": str(error)})
    timeline = result.run.trends.timeline
    catalogue = Catalogue.read(result.source.read, index, timeline.period if timeline else None)
    labels = Labels.of(result.columns)
    if len(catalogue) != len(labels.clusters):
        raise InputError("The input changed while it was read. Try again.")
    return Edition(result.run.model, catalogue, labels, "whole" if result.source.has_text else "none", result)


def has_moved(edition: Edition) -> bool:
    """Whether its inputs are elsewhere than its folder says."""
    past = edition.result and edition.result.past
    if not past or not past.folder:
        return False
    return [origin.paths for origin in past.origins] != [origin.paths for origin in past.folder.origins()]


def needs_rewriting(edition: Edition) -> bool:
    """A folder of the first release lacks what a batch is added to."""
    folder = edition.editable().past.folder
    return folder is not None and folder.run(edition.model) is None


def add_batch(folder: Path, paths: Sequence[Path]) -> bool:
    """False if the folder had all the documents already."""
    return api.update(folder, Paths(map(str, paths))) is not None
