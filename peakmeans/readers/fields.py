"""Choose the text and id columns across files, and check them along each, since exports may not agree."""

import re
from collections.abc import Iterator, Sequence

from local_core.errors import InputError
from peakmeans.readers.columns import (
    PROSE_WORDS,
    SAMPLE_RECORDS,
    SeenColumns,
    choose_fields,
    choose_id_column,
    column_names,
    find_column,
    is_distinct,
    listed,
    mean_words,
    names_id,
    names_text,
    prose_columns,
    require_column,
    with_repeats,
)
from peakmeans.readers.records import BareText, Fields, Record, as_text, cell_of, column_key
from peakmeans.readers.sources import Notices, Prepared, ReadOptions, Unread

_JOIN = "Name the right one with `text_column`, or several to take the text from each."


class FieldChooser:
    """Chooses for each file of a run in turn."""

    def __init__(self, options: ReadOptions, several_files: bool) -> None:
        self._options, self._several_files = options, several_files
        self.seen = SeenColumns(options.text_columns)
        self._first: tuple[str, str] | None = None
        """The first file whose text column was a choice, and that column."""
        self._chosen: set[str] = set()
        self._found_ids: dict[frozenset[str], str] = {}
        """Files with the same candidates get the same id column, or none."""

    def choose(self, sample: Sequence[Record], notices: Notices) -> Fields:
        options, names = self._options, column_names(sample)
        for column in options.label_columns:
            require_column(column, names, notices.name)
        remembered_id = next((name for name in options.recalled("id_column") if find_column(name, names)), None)
        id_column = choose_id_column(names, notices.name, options.id_column or remembered_id)
        if options.skip_text:
            return Fields((), id_column or self._found_id(sample, names, notices))
        if options.text_columns:
            columns = self._named(names, may_lack=self._several_files or len(sample) == SAMPLE_RECORDS, notices=notices)
        elif options.same_columns:
            columns = self._as_in_project(sample, names, notices)
        elif not (columns := self._remembered(sample, names, id_column, notices)):
            columns = ["text" if isinstance(sample[0], Prepared) else self._detected(sample, names, id_column, notices)]
        self.seen.add(names)
        texts = with_repeats(columns, names)
        # An id is sought last, so that it has no bearing on the choice of the text.
        return Fields(texts, id_column or self._found_id(sample, [one for one in names if one not in texts], notices))

    def finish(self) -> None:
        self.seen.require_named()

    def _found_id(self, sample: Sequence[Record], names: list[str], notices: Notices) -> str | None:
        """The one column with a usual name for ids and distinct values. A project's later batch brings no new one."""
        if self._options.same_columns:
            if remembered := self._options.remembered.get("id_column"):
                notices.announce(f'there is no column "{remembered}", so these rows have no id')
            return None
        named = [name for name in names if names_id(name)]
        keys = frozenset(map(column_key, named))
        if keys not in self._found_ids:
            found = [name for name in named if is_distinct(sample, name)]
            self._found_ids[keys] = found[0] if len(found) == 1 else ""
            if len(found) == 1:
                notices.announce(f'the ids are in the column "{found[0]}" (`id_column` changes this)')
            elif found:
                notices.announce(f"any of {listed(found)} could hold the ids, so none is taken (`id_column` names one)")
        return find_column(self._found_ids[keys], named)

    def _as_in_project(self, sample: Sequence[Record], names: list[str], notices: Notices) -> list[str]:
        """The oldest of the project's sets of text columns that the file has whole."""
        if isinstance(sample[0], BareText | Prepared) or names == ["1"]:
            require_one_text_column(self._options, notices.name)
            return ["1" if names == ["1"] else "text"]
        known = list(map(_without_repeats, self._options.recalled("text_columns")))
        for wanted in known:
            if len(present := [name for column in wanted if (name := find_column(column, names))]) == len(wanted):
                _announce_remembered(present, names, notices)
                return present
        lacking = [column for column in known[0] if not find_column(column, names)]
        raise InputError(
            f"{notices.name} has no column {listed(lacking)}, where the earlier documents have text. "
            f"Its columns are {listed(names)}. Export it as before, or name its text with `text_column`."
        )

    def _named(self, names: list[str], may_lack: bool, notices: Notices) -> list[str]:
        """One of the columns is enough here, if the others may yet come in another file or further down."""
        wanted = self._options.text_columns
        if may_lack and any(find_column(column, names) for column in wanted):
            return [find_column(column, names) or column for column in wanted]
        return [require_column(column, names, notices.name) for column in wanted]

    def _remembered(
        self, sample: Sequence[Record], names: list[str], id_column: str | None, notices: Notices
    ) -> list[str]:
        known = self._options.recalled("text_columns") if "text_columns" in self._options.remembered else [()]
        wanted = next((one for one in known if all(find_column(column, names) for column in one)), known[-1])
        present = [name for column in wanted if (name := find_column(column, names))]
        # A number says nothing of what its column holds, and some of the columns are enough only if no other has text.
        if present and (len(present) < len(wanted) or present[0].isdigit()):
            prose = prose_columns(sample, names, id_column)
            if not set(prose) & set(present) or (len(present) < len(wanted) and set(prose) - set(present)):
                return []
        _announce_remembered(present, names, notices)
        return present

    def _detected(self, sample: Sequence[Record], names: list[str], id_column: str | None, notices: Notices) -> str:
        """Files of one export share their text column, even where one alone would leave a doubt."""
        shared = self._first and find_column(self._first[1], names)
        if shared:
            prose = prose_columns(sample, names, id_column)
            rivals = [name for name in prose if name.isdigit() or not find_column(name, self.seen.names)]
            if rivals and (shared not in prose or not shared.isdigit()):
                raise self._columns_differ(notices.name, rivals[0])
            return shared
        column = choose_fields(sample, notices.name, id_column=id_column).text_columns[0]
        if self._first and column_key(column) not in self._chosen and find_column(column, self.seen.names):
            raise self._columns_differ(notices.name, column)
        if len(names) > 1:
            notices.announce(f'the text is in the column "{column}" (`text_column` changes this)')
        self._first = self._first or (notices.name, column)
        self._chosen.add(column_key(column))
        return column

    def _columns_differ(self, name: str, column: str) -> InputError:
        first_name, first_column = self._first or ("", "")
        return InputError(
            f'The columns differ: {first_name} has its text in "{first_column}", but {name} has text in "{column}". '
            + _JOIN
        )


def require_one_text_column(options: ReadOptions, source: str) -> None:
    """Refuse texts without columns as a batch for a project whose text is joined from several."""
    known = list(map(_without_repeats, options.recalled("text_columns")))
    if options.same_columns and not options.text_columns and min(map(len, known)) > 1:
        raise InputError(
            f"{source} has no columns, but the earlier documents have text in {listed(known[0])}. "
            "Give a table with those, or take it as it is with `text_column` text."
        )


def _without_repeats(columns: Sequence[str]) -> list[str]:
    """Without "Comment 7" beside "Comment". An export repeats such a column only as often as its rows need."""
    return [name for name in columns if not ((base := re.fullmatch(r"(.+) \d+", name)) and base[1] in columns)]


def _announce_remembered(columns: list[str], names: list[str], notices: Notices) -> None:
    if columns and len(names) > 1 and columns != ["text"]:
        notices.announce(f"the text is in {listed(columns)}, as when the model was made (`text_column` changes this)")


def checked_records(
    records: Iterator[tuple[int, Record]], sample: Sequence[Record], fields: Fields, is_guess: bool, notices: Notices
) -> Iterator[tuple[int, Record]]:
    """Name each record that has no text field, and stop if its text seems to have moved to another field."""
    first = fields.text_columns[0]
    usual, seen = len(sample[0]), set(column_names(sample))
    usual_fields: set[str] | None = None
    is_guess = is_guess and column_key(first) != "text"
    for number, record in records:
        moved = None
        if first not in record and not isinstance(record, Unread) and not _has_any(record, fields):
            usual_fields = _fields_beside_text(sample, fields) if usual_fields is None else usual_fields
            moved = next(
                (name for name in record if name not in usual_fields and mean_words([record], name) >= 2), None
            )
            if not moved:
                notices.doubt(number, f"no field {listed(fields.text_columns)}, so there is no text to cluster")
        elif is_guess and len(record) != usual and not seen.issuperset(record):
            new = [name for name in record if name not in seen and names_text(name)]
            moved = next((name for name in new if mean_words([record], name) >= PROSE_WORDS), None)
        if moved:
            place = f"{notices.name}, row {number}"
            notices.fault(
                InputError(f'The columns change at {place}: it has text in "{moved}", not "{first}". {_JOIN}')
            )
        yield number, record


def _has_any(record: Record, fields: Fields) -> bool:
    return any(find_column(column, list(record)) for column in fields.text_columns)


def _fields_beside_text(sample: Sequence[Record], fields: Fields) -> set[str]:
    """The fields that records with a text have too, unless they hold far more words in the records without one."""
    whole = [record for record in sample if any(as_text(cell_of(record, name)) for name in fields.text_columns)]
    lacking = [record for record in sample if not _has_any(record, fields)]
    names = {name for record in whole for name in record}
    if len(lacking) < 3:
        return names
    return {name for name in names if mean_words(lacking, name) < max(PROSE_WORDS, 2 * mean_words(whole, name))}
