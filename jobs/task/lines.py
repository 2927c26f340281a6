"""Lines of a file on HDFS as documents. A line that cannot be read keeps its row and is counted."""

from dataclasses import dataclass

from jobs.task.records import Fields, Record, parse_json_line, undecodable
from local_core.data.documents import Documents
from local_core.errors import InputError


@dataclass(frozen=True)
class LineFormat:
    is_json: bool
    encoding: str = "utf-8"
    text_columns: tuple[str, ...] = ("text",)
    id_column: str | None = None

    def record(self, line: bytes, row: str) -> Record:
        try:
            text = line.decode(self.encoding).removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise undecodable(row, self.encoding) from None
        return parse_json_line(text, row) if self.is_json else {"text": text}

    def document(self, line: bytes, row: str) -> tuple[str, str]:
        """The line's id and text."""
        return Fields(self.text_columns, self.id_column).id_and_text(self.record(line, row), row)


class LineBatch:
    """Collects documents until there are enough for a block."""

    def __init__(self) -> None:
        self.documents = Documents()
        self.characters = 0

    def add_documents(self, documents: Documents) -> None:
        self.documents = Documents.concatenate([self.documents, documents])
        self.characters += sum(map(len, documents.texts))

    def add_line(self, line: bytes, row: str, line_format: LineFormat) -> None:
        if line_format.is_json and not line.strip():
            return
        problem = ""
        try:
            document_id, text = line_format.document(line, row)
        except InputError as error:
            document_id, text, problem = "", "", str(error)
        self.documents.rows.append(row)
        self.documents.ids.append(document_id)
        self.documents.texts.append(text)
        self.documents.problems.append(problem)
        self.characters += len(text)
