"""RIS and Web of Science exports as records, whose text is the title and the abstract."""

from collections.abc import Iterator

from jobs.task.records import Record
from local_core.errors import InputError
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.sources import Prepared

_SPELLINGS = {
    "id": ("id", "unique_id", "accession_number"),
    "title": ("title", "primary_title", "document_title"),
    "abstract": ("abstract", "notes_abstract"),
    "year": ("year", "publication_year"),
}
"""The columns that every record has, and rispy's names for them."""
_LISTS = ("authors", "first_authors", "author_full_name", "keywords", "cited_references", "urls")


def reference_records(lines: Iterator[str], form: str, notices: Notices) -> Iterator[tuple[int, Record]]:
    import rispy

    kind = rispy.WokParser if form == "wos" else rispy.RisParser
    # As lists, or rispy would keep only the first of an abstract's paragraphs.
    parser = kind(list_tags=list(kind.DEFAULT_MAPPING), skip_unknown_tags=True)
    for number, (line_number, entry) in enumerate(_entries(lines, "PT " if form == "wos" else "TY  -"), 1):
        # One at a time, as rispy silently drops or merges a record whose end is missing.
        parsed = parser.parse_lines(iter(entry))
        if not parsed:
            error = InputError(f"{notices.name}, line {line_number} starts a record with no end (ER). Export it again.")
            yield number, notices.fault(error)
            continue
        fields = {
            name: values if isinstance(values, str) else ("; " if name in _LISTS else " ").join(values)
            for name, values in parsed[0].items()
        }
        common = {name: next(filter(None, map(fields.get, names)), "") for name, names in _SPELLINGS.items()}
        yield number, Prepared(fields | common, text=f"{common['title']}\n{common['abstract']}".strip())


def _entries(lines: Iterator[str], first_tag: str) -> Iterator[tuple[int, list[str]]]:
    start = 0
    entry: list[str] = []
    for number, line in enumerate(lines, 1):
        if line.startswith(first_tag):
            if start:
                yield start, entry
            start, entry = number, []
        if line.strip():
            entry.append(line)
    yield start, entry
