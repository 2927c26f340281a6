"""Results that cannot be worked out again are shown as their assignments file has them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from local_core.data.documents import Documents
from local_core.errors import InputError
from local_core.topics.model import Model
from local_core.topics.table import subtopic_rows, topic_rows
from peakmeans.io.history.folder import Folder
from peakmeans.io.history.inputs import MissingInputError
from peakmeans.io.history.rows import read_assignments
from peakmeans.readers.inputs import Input
from peakmeans.report import topic_hues, topic_labels
from peakmeans.workbench.catalogue import Labels
from peakmeans.workbench.folder import MODEL_FILE


@dataclass
class Written:
    documents: list[Documents]
    """Their texts are the previews."""
    labels: Labels
    period: str | None

    @classmethod
    def of(cls, path: Path, cause: InputError | None = None) -> "Written":
        """`cause` is why the documents themselves could not be read."""
        folder = Folder.holding(path / MODEL_FILE)
        if folder is None or folder.assignments is None:
            raise InputError(f"{path} has no assignments on this machine. {cause or ''}".strip())
        has_digests = isinstance(folder.ledger["files"], dict)
        if has_digests and not all(map(folder.is_as_written, (folder.assignments.name, MODEL_FILE))):
            raise InputError(f"{folder.assignments} or its model has been changed or removed. {cause or ''}".strip())
        batches = list(read_assignments(folder.assignments))
        documents = [Documents(batch["row"], batch["id"], batch["preview"]) for batch in batches]
        return cls(documents, Labels.of(batches), folder.parameters.get("period"))

    def checked(self, source: Input, model: Model) -> Callable[[], Iterable[Documents]]:
        """Read the source, and stop at a document that is not the one that was assigned."""
        written = Documents.concatenate(self.documents)
        cut = model.form.boilerplate.cut if model.form.boilerplate else list
        differs = MissingInputError(f"{', '.join(source.paths[:3])} is not what these results were made from.")

        def read() -> Iterator[Documents]:
            start = 0
            for batch in source.read():
                part, start = slice(start, start + len(batch)), start + len(batch)
                texts = [rest or whole for rest, whole in zip(cut(batch.texts), batch.texts, strict=True)]
                if batch.ids != written.ids[part] or not all(map(_starts_with, texts, written.texts[part])):
                    raise differs
                yield batch
            if start != len(written):
                raise differs

        return read


def _starts_with(text: str, preview: str) -> bool:
    """A record that could not be read has a note for a preview."""
    return not text or " ".join(text.split()).encode(errors="replace").decode().startswith(preview.rstrip())


def plain_content(model: Model, language: str) -> dict[str, Any]:
    """The part of a report's content that the model alone can give."""
    table, parts = model.topics, subtopic_rows(model.subtopics) if model.subtopics else []
    labels, hues = topic_labels(table, language), topic_hues(table)
    topics = [
        row
        | {"label": labels[at], "hue": hues[at], "origin": table.origins[at], "related": []}
        | {"subtopics": [part for part in parts if part["cluster"] == at]}
        for at, row in enumerate(topic_rows(table))
    ]
    return {"language": language, "topics": topics, "groups": [], "time": None, "simplified": {}}
