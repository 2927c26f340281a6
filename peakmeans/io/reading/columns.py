"""Which columns of a table hold the text and the id."""

import re
from collections.abc import Iterable, Sequence

from jobs.task.records import Fields, Record, as_text, cell_of, column_key
from local_core.errors import InputError

SAMPLE_RECORDS = 500
"""How many leading records the choice of columns looks at."""

_HAN = re.compile("[\u3400-\u9fff]")

_LETTER = re.compile(r"[^\W\d_\u3400-\u9fff]")


def column_names(records: Iterable[Record]) -> list[str]:
    """The columns in order of appearance, each in its first spelling."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(name for record in records for name in record):
        spellings.setdefault(column_key(name), name)
    return list(spellings.values())


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    return next((name for name in names if column_key(name) == column_key(wanted)), None)


def require_column(wanted: str, names: Sequence[str], source: str) -> str:
    name = find_column(wanted, names)
    if name is None:
        raise InputError(f'{source} has no column "{wanted}". Choose from: {_listed(names)}.')
    return name


def count_words(text: str) -> float:
    """Roughly how many words the start of a text has. Numbers count for none, and a URL or a code for one."""
    text = text[:300]
    return len(_HAN.findall(text)) / 2 + sum(1 for token in text.split() if _LETTER.search(token))


def choose_id_column(names: Sequence[str], source: str, id_column: str | None = None) -> str | None:
    return find_column("id", names) if id_column is None else require_column(id_column, names, source)


def choose_fields(
    records: Sequence[Record], source: str, text_columns: Sequence[str] = (), id_column: str | None = None
) -> Fields:
    """Check the columns that the user named against the first records, and find the others."""
    names = column_names(records)
    id_column = choose_id_column(names, source, id_column)
    if text_columns:
        return Fields(tuple(require_column(column, names, source) for column in text_columns), id_column)
    prose = _prose_columns(records, [name for name in names if name != id_column])
    if len(prose) == 1:
        return Fields((prose[0],), id_column)
    if prose:
        raise InputError(
            f"{source} has text in several columns: {_listed(prose)}. "
            "Choose one with --text-column, or repeat the option to join them."
        )
    raise InputError(f"{source} has no column of text among {_listed(names)}. Name one with --text-column.")


def _prose_columns(records: Sequence[Record], names: Sequence[str]) -> list[str]:
    if len(names) == 1 and column_key(names[0]) == "text":
        return list(names)
    values = {name: [text for record in records if (text := as_text(cell_of(record, name))).strip()] for name in names}
    words = {name: sum(map(count_words, texts[:100])) / len(texts[:100]) for name, texts in values.items() if texts}
    # Sentences if any column has them, or else phrases, or else single words. But an empty column may be where the
    # text should have been, and then a column of people's names must not stand in for it.
    has_empty = any(not texts and not name.isdigit() for name, texts in values.items())
    tiers = ([name for name in words if words[name] >= least] for least in ((4,) if has_empty else (4, 2, 0.5)))
    prose = next(filter(None, tiers), [])
    named_text = find_column("text", names)
    if named_text and (named_text in prose or not prose or named_text not in words):
        return [named_text]
    # A few values that come again and again are categories, such as product names.
    return [name for name in prose if len(set(values[name])) > len(values[name]) / 2] or prose


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name[:60]}"' for name in names[:40]) + (", ..." if len(names) > 40 else "")
