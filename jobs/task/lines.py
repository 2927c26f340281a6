"""Lines of a file on HDFS as documents. A record that cannot be read keeps its row, and says why."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jobs.task.facets import Facets
from jobs.task.hdfs_files import partition_columns, require_lines
from jobs.task.kept import as_json_values
from jobs.task.records import DAMAGE, MARK_DAMAGE, Fields, Record, column_key, parse_json_line, undecodable
from jobs.task.tables import HIVE_DELIMITER, TableLayout
from local_core.data.documents import Documents, is_full
from local_core.errors import InputError

Lines = Iterator[tuple[int, bytes]]
"""Each with its byte offset."""
Records = Iterator[tuple[str, Record | InputError]]


@dataclass(frozen=True)
class LineFormat:
    """JSON Lines, a delimited table, or else one document a line."""

    is_json: bool
    encoding: str = "utf-8"
    text_columns: tuple[str, ...] = ("text",)
    id_column: str | None = None
    keep_going: bool = False
    """Read a line with invalid bytes all the same."""
    table: TableLayout | None = None
    keep_columns: bool = False
    partitions: tuple[str, ...] = ()
    """The names of the partition columns of all files. They always reach the assignments."""
    facets: Facets = field(default_factory=Facets)
    has_question_marks: bool = False
    """In the files' names. Otherwise one shows that a name was garbled on its way to the task."""

    @property
    def fields(self) -> Fields:
        return Fields(self.text_columns, self.id_column)

    def needs_all_of(self, path: str) -> bool:
        """Whether the file must not be split among tasks. A bzip2 file's offsets are counted from its start."""
        return path.endswith(".bz2") or (self.table is not None and self.table.needs_whole_files)

    def record(self, line: bytes, row: str) -> Record:
        """That of a line which is not part of a table."""
        text = self.decoded(line)
        if DAMAGE in text:
            raise undecodable(row, self.encoding)
        if self.is_json:
            return parse_json_line(text, row)
        if HIVE_DELIMITER in text or (text.startswith('{"') and text.rstrip().endswith("}")):
            raise InputError(f"{row} is a record with fields, but the first file is plain text.")
        return {"text": text}

    def decoded(self, line: bytes) -> str:
        text = line.decode(self.encoding, MARK_DAMAGE).removeprefix("\ufeff")
        return text.replace(DAMAGE, "\ufffd") if self.keep_going else text

    def partitions_of(self, path: str) -> Record:
        found = partition_columns(path)
        return {name: found.get(name) for name in self.partitions}

    def batches(self, lines: Lines, path: str) -> Iterator[Documents]:
        """The documents in some lines of one file."""
        partitions, fields = self.partitions_of(path), self.fields
        batch, characters = Documents(), 0
        for row, record in self.records(lines, path):
            characters += self._append(batch, row, record, partitions, fields)
            if is_full(len(batch), characters):
                yield batch
                batch, characters = Documents(), 0
        if batch:
            yield batch

    def records(self, lines: Lines, path: str) -> Records:
        first = list(itertools.islice(lines, 1))
        try:
            require_lines(path, first[0][1] if first and first[0][0] == 0 else b"")
        except InputError as error:
            return iter([(f"{path}:0", error)])
        named = ((f"{path}:{offset}", line) for offset, line in itertools.chain(first, lines))
        return self._line_records(named) if self.table is None else self._table_records(named, self.table)

    def _line_records(self, lines: Iterator[tuple[str, bytes]]) -> Records:
        for row, line in lines:
            try:
                if not self.is_json or line.strip():
                    yield row, self.record(line, row)
            except InputError as error:
                yield row, error

    def _table_records(self, lines: Iterator[tuple[str, bytes]], table: TableLayout) -> Records:
        for row, record in table.records(((row, self.decoded(line)) for row, line in lines), self.fields):
            is_damaged = isinstance(record, dict) and any(
                DAMAGE in name + (cell or "") for name, cell in record.items()
            )
            yield row, undecodable(row, self.encoding) if is_damaged else record

    def _append(
        self, batch: Documents, row: str, found: Record | InputError, partitions: Record, fields: Fields
    ) -> int:
        """Add one document, and return about how many characters it holds."""
        record, problem = ({}, str(found)) if isinstance(found, InputError) else (found, "")
        record = with_partitions(record, partitions)
        try:
            document_id, text = fields.id_and_text(record, row)
        except InputError as error:
            (document_id, text), problem = Fields((), self.id_column).id_and_text(record, row), str(error)
        if not (text or problem) and set(map(column_key, self.text_columns)).isdisjoint(map(column_key, record)):
            problem = f'{row} has no field "{self.text_columns[0]}".'
        batch.rows.append(row)
        batch.ids.append(document_id)
        batch.texts.append(text)
        batch.problems.append(problem)
        self.facets.append(batch, record)
        if not self.keep_columns:
            batch.columns += [as_json_values({name: record[name] for name in partitions})] if partitions else []
            return len(text)
        id_key = column_key(self.id_column or "")
        kept = {name: record[name] for name in (*partitions, *record) if column_key(name) != id_key}
        batch.columns.append(as_json_values(kept))
        return len(text) + sum(len(cell) for cell in kept.values() if isinstance(cell, str))


def with_partitions(record: Record, partitions: Record) -> Record:
    """As in Hive and Spark, a folder's value counts for more than a field of the same name."""
    if not partitions:
        return record
    return record | {name: value for name, value in partitions.items() if value is not None or name not in record}


def joined_batches(batches: Iterable[Documents]) -> Iterator[Documents]:
    """Small batches would give a small block each."""
    waiting: list[Documents] = []
    n_documents = n_characters = 0
    for batch in batches:
        waiting.append(batch)
        n_documents, n_characters = n_documents + len(batch), n_characters + sum(map(len, batch.texts))
        if is_full(n_documents, n_characters):
            yield Documents.concatenate(waiting)
            waiting, n_documents, n_characters = [], 0, 0
    if waiting:
        yield Documents.concatenate(waiting)
