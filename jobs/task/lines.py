"""Lines of a file on HDFS as documents. A line that cannot be read keeps its row and is counted."""

from dataclasses import dataclass

from jobs.task.records import DAMAGE, MARK_DAMAGE, Fields, Record, column_key, parse_json_line, undecodable
from local_core.data.documents import Documents
from local_core.errors import InputError


class NoTextField(InputError):
    """The arguments are the message and the record's id."""


@dataclass(frozen=True)
class LineFormat:
    is_json: bool
    encoding: str = "utf-8"
    text_columns: tuple[str, ...] = ("text",)
    id_column: str | None = None
    keep_going: bool = False
    """Read a line with invalid bytes all the same."""

    @property
    def fields(self) -> Fields:
        return Fields(self.text_columns, self.id_column)

    def record(self, line: bytes, row: str) -> Record:
        text = line.decode(self.encoding, MARK_DAMAGE).removeprefix("\ufeff")
        if DAMAGE in text:
            if not self.keep_going:
                raise undecodable(row, self.encoding)
            text = text.replace(DAMAGE, "\ufffd")
        return parse_json_line(text, row) if self.is_json else {"text": text}

    def document(self, line: bytes, row: str) -> tuple[str, str]:
        """The line's id and text."""
        record = self.record(line, row)
        document_id, text = self.fields.id_and_text(record, row)
        if not text and set(map(column_key, self.text_columns)).isdisjoint(map(column_key, record)):
            raise NoTextField(f'{row} has no field "{self.text_columns[0]}".', document_id)
        return document_id, text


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
        except NoTextField as error:
            text, (problem, document_id) = "", error.args
        except InputError as error:
            document_id, text, problem = "", "", str(error)
        self.documents.rows.append(row)
        self.documents.ids.append(document_id)
        self.documents.texts.append(text)
        self.documents.problems.append(problem)
        self.characters += len(text)
