"""Which columns of a table hold the text and the id."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from local_core.errors import InputError
from peakmeans.readers.dates import is_date
from peakmeans.readers.records import Fields, Record, as_text, cell_of, column_key

SAMPLE_RECORDS = 500
"""How many leading records the choice of columns looks at."""

PROSE_WORDS = 4
"""How many words a column averages if it holds sentences."""

_HAN = re.compile("[\u3400-\u9fff]")
_LETTER = re.compile(r"[^\W\d_\u3400-\u9fff]")
_TEXT_NAME = re.compile(
    r"(?!no |good |great |bad |poor |slow |quick |fast )(?:[a-z]+[ _.-]){0,2}"
    r"(?:text|content|body|comment|review|message|feedback|description|summary|subject|title|abstract"
    r"|answer|response|note|remark|question|complaint|verbatim|tweet|sentence|query)s?"
    r"|(?![没无有还不])\w{0,4}(?:文本|内容|正文|评论|评价|意见|建议|反馈|留言|描述|原因|备注|标题|主题|摘要|详情|回答"
    r"|內容|評論|評價|意見|建議|備註|標題)|问题"
)
_ID_NAME = re.compile(
    r"(?:ticket|case|issue|incident|request|complaint|review|comment|feedback|response|answer|submission|message|msg"
    r"|e?mail|tweet|post|article|doc|document|record)(?:id|uuid|guid|key|number|num|no|nr|ref|reference|#)"
    r"|(?:留言|工[单單]|评[论价]|評[論價]|反[馈饋]|投[诉訴]|问题|問題|案件|事件|答卷|回答|消息|[邮郵]件|帖子|微博|文章"
    r"|文[档檔]|记录|記錄)(?:id|[编編单單]?[号號])|[编編][号號]"
)
"""A word for one document and a word for its id, without what separates them. A customer or an order is no document."""
_CLASS_COLUMNS = ("label", "class", "target")
"""As a dimension, such a column would give the answer away."""
Item = TypeVar("Item")

_SAMPLE_CHARACTERS = 20_000_000


class RepeatedName(str):
    """The name given to a column that is called like an earlier one, as Jira calls each comment's."""

    first: str


def distinct_names(names: Iterable[str], numbers: Iterable[int]) -> list[str]:
    """Columns without a name take their number, and a repeated name gets its column's number added."""
    distinct: dict[str, str] = {}
    for given, number in zip(names, numbers, strict=False):
        name = given or str(number)
        while column_key(name) in distinct:
            name = RepeatedName(f"{name} {number}")
            name.first = column_key(given)
        distinct[column_key(name)] = name
    return list(distinct.values())


def with_repeats(columns: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """Each column, followed by the others that the file calls the same."""
    repeats = [name for name in names if isinstance(name, RepeatedName)]
    groups = ([column, *(name for name in repeats if name.first == column_key(column))] for column in columns)
    return tuple(dict.fromkeys(str(name) for group in groups for name in group))


def column_names(records: Iterable[Record]) -> list[str]:
    """The columns in order of appearance, each in its first spelling."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(name for record in records for name in record):
        spellings.setdefault(column_key(name), name)
    return list(spellings.values())


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if column_key(name) == column_key(wanted)), None)


def require_column(wanted: str, names: Sequence[str], source: str) -> str:
    name = find_column(wanted, names)
    if name is None:
        raise InputError(f'{source} has no column "{wanted}". Choose from: {listed(names)}.')
    return name


class SeenColumns:
    """The columns of a run's files so far. One that the user named may yet come in another file, or further down."""

    def __init__(self, named: Sequence[str]) -> None:
        self._named = named
        self.names: dict[str, None] = {}

    def add(self, names: Iterable[str]) -> None:
        self.names.update(dict.fromkeys(names))

    def watching(self, records: Iterator[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
        """Note the columns of later records too, while a named one has not been seen."""
        if all(find_column(column, self.names) for column in self._named):
            return records
        return map(self._noted, records)

    def _noted(self, item: tuple[int, Record]) -> tuple[int, Record]:
        self.add(item[1])
        return item

    def require_named(self, source: str = "The input") -> None:
        for column in self._named if self.names else ():
            require_column(column, list(self.names), source)


def count_words(text: str) -> float:
    """Roughly how many words the start of a text has. Numbers count for none, and a URL or a code for one."""
    text = text[:300]
    return len(_HAN.findall(text)) / 2 + sum(1 for token in text.split() if _LETTER.search(token))


def mean_words(records: Sequence[Record], name: str) -> float:
    """Over the first cells of a column that are not empty."""
    texts = _texts(records, name)[:100]
    return sum(map(count_words, texts)) / max(len(texts), 1)


def _texts(records: Sequence[Record], name: str) -> list[str]:
    return [text for record in records if (text := as_text(cell_of(record, name)).strip())]


def names_text(name: str) -> bool:
    """Whether people give this name to a column of text."""
    return bool(_TEXT_NAME.fullmatch(column_key(name)))


def is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def names_id(name: str) -> bool:
    """Whether people give this name to the id of a document, as they do `Ticket ID`, `reviewId` and 留言编号."""
    return bool(_ID_NAME.fullmatch(re.sub(r"[ _.-]", "", column_key(name))))


def is_distinct(records: Sequence[Record], name: str) -> bool:
    """Whether a column has filled cells, and no two of them are equal."""
    values = _texts(records, name)
    return 0 < len(values) == len(set(values))


def choose_id_column(names: Sequence[str], source: str, id_column: str | None = None) -> str | None:
    """The column that the user named, or else one called `id`."""
    return find_column("id", names) if id_column is None else require_column(id_column, names, source)


def choose_fields(
    records: Sequence[Record], source: str, text_columns: Sequence[str] = (), id_column: str | None = None
) -> Fields:
    """Check the columns that the user named against the first records, and find the others."""
    names = column_names(records)
    id_column = choose_id_column(names, source, id_column)
    if text_columns:
        return Fields(tuple(require_column(column, names, source) for column in text_columns), id_column)
    prose = prose_columns(records, names, id_column)
    if len(prose) == 1:
        return Fields((prose[0],), id_column)
    if prose:
        raise InputError(
            f"{source} has text in several columns: {listed(prose)}. "
            "Choose one with `text_column`, or several to join them."
        )
    raise InputError(f"{source} has no column of text among {listed(names)}. Name one with `text_column`.")


def prose_columns(records: Sequence[Record], names: Sequence[str], id_column: str | None) -> list[str]:
    """The columns that could be the text."""
    names = [name for name in names if name != id_column and not isinstance(name, RepeatedName)]
    if len(names) == 1 and column_key(names[0]) == "text":
        return list(names)
    values = {name: _texts(records, name) for name in names}
    words = {name: sum(map(count_words, texts[:100])) / len(texts[:100]) for name, texts in values.items() if texts}
    # "Saturday, 1 March 2025 at 9:30 AM" has words too.
    words = {name: count for name, count in words.items() if not (count and all(map(is_date, values[name][:20])))}
    # Sentences if any column has them, or else phrases, or else single words. But an empty column may be where the
    # text should have been, and then a column of people's names must not stand in for it.
    has_empty = any(not texts and not name.isdigit() for name, texts in values.items())
    bars = (PROSE_WORDS,) if has_empty else (PROSE_WORDS, 2, 0.5)
    tiers = ([name for name in words if words[name] >= least] for least in bars)
    prose = next(filter(None, tiers), [])
    named_text = find_column("text", names)
    if named_text and (named_text in prose or not prose or named_text not in words):
        return [named_text]
    # A few values that come again and again are categories, such as product names.
    return [name for name in prose if len(set(values[name])) > len(values[name]) / 2] or prose


def number_columns(records: Sequence[Record], source: str, id_column: str | None, others: Sequence[str]) -> list[str]:
    """The dimensions of a table of vectors; none if it has text. `others` are columns that have another use."""
    names = column_names(records)
    taken = {choose_id_column(names, source, id_column), *(find_column(column, names) for column in others)}
    columns, n_classes = [], 0
    for name in (name for name in names if name not in taken):
        values = _texts(records, name)
        if not values and name.isdigit():  # no name and no values, as after a trailing delimiter
            continue
        if not values or column_key(name) == "text":
            return []
        if all(map(is_number, values)):
            columns += [name] * (column_key(name) not in _CLASS_COLUMNS and not names_id(name))
        elif _holds_classes(name, values):
            n_classes += 1
        else:
            return []
    # One number beside short words is more likely a rating or a count.
    return columns if len(columns) > n_classes else []


def _holds_classes(name: str, values: Sequence[str]) -> bool:
    """Whether a column has a few short names, such as those of species."""
    if names_text(name) or any(count_words(value) > 3 for value in values) or any(map(is_number, values)):
        return False
    return column_key(name) in _CLASS_COLUMNS or len(set(values)) <= min(20, len(values) / 4)


def listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name[:60]}"' for name in names[:40]) + (", ..." if len(names) > 40 else "")


def peek(
    items: Iterator[Item], size: Callable[[Item], int], count: int = SAMPLE_RECORDS
) -> tuple[list[Item], Iterator[Item]]:
    """The first items, fewer if they are huge, and the whole stream again."""
    head: list[Item] = []
    total = 0
    for item in items:
        head.append(item)
        total += size(item)
        if len(head) >= count or total > _SAMPLE_CHARACTERS:
            break
    return head, chain(head, items)
