"""The parameters of the pyspark.ml estimator and its model. The method's come from its own fields."""

import dataclasses
from typing import Any, ClassVar, Self

from pyspark.ml.param import Param, Params

from jobs.driver.options import RunnerOptions
from local_core.errors import InputError
from local_core.methods.default.method import Default

Declared = dict[str, tuple[Any, str]]
"""Each parameter's default and meaning, by its name."""

OUTPUT_COLUMNS = {
    "predictionCol": "cluster",
    "scoreCol": "score",
    "alsoCol": "also",
    "unfamiliarCol": "unfamiliar",
    "topicCol": "topic",
    "subtopicCol": "subtopic",
}

COLUMNS: Declared = {
    "inputCol": ("text", "the column of text, or a list of columns to join"),
    **{
        name: (column, f"what to call the column `{column}`; an empty string leaves it out")
        for name, column in OUTPUT_COLUMNS.items()
    },
}


def _spark_name(name: str) -> str:
    first, *others = name.split("_")
    return "k" if name == "n_clusters" else first + "".join(map(str.title, others))


_FITTING: Declared = {
    **{field.name: (field.default, field.metadata["meaning"]) for field in dataclasses.fields(Default)},
    "guide": (None, "topics to find, as a dict from each name to some keywords or example documents"),
    "encoder": (None, "a sentence-embedding model's name on the hub, or its folder on the driver"),
    "stop_words": ([], "more words to ignore"),
    "dictionary": ([], "words and phrases to keep whole"),
    "segmenter": ("rjieba", "what cuts Chinese into words: rjieba, or the slower jieba"),
    "outliers": (False, "give -1 to documents that are unlike every topic"),
    "no_text": (False, "keep document text out of the model and the report"),
    "max_skipped": (RunnerOptions.max_skipped, "the share of the rows that may be too long, or not UTF-8"),
    "id_column": (None, "the column that names the documents in the report"),
    "date_column": (None, "the column of dates, for the report's trends"),
    "by": ([], "columns by which the report breaks the topics down"),
}
OPTION_OF = {_spark_name(name): name for name in _FITTING}
"""What `peakmeans.cluster` calls each."""
FITTING: Declared = {name: _FITTING[option] for name, option in OPTION_OF.items()}


class DeclaredParams(Params):
    """Gives a subclass a `Param`, a getter and a setter for each entry of `DECLARED`, as Spark's own stages have."""

    DECLARED: ClassVar[Declared] = {}

    def __init_subclass__(cls) -> None:
        for name, (_, meaning) in cls.DECLARED.items():
            setattr(cls, name, Param(Params._dummy(), name, meaning))
            setattr(cls, f"get{name[0].upper()}{name[1:]}", lambda self, name=name: self.getOrDefault(name))
            setattr(cls, f"set{name[0].upper()}{name[1:]}", lambda self, value, name=name: self._set(**{name: value}))

    def __init__(self, **given: Any) -> None:
        super().__init__()
        self._setDefault(**{name: default for name, (default, _) in self.DECLARED.items()})
        self.setParams(**given)

    def setParams(self, **given: Any) -> Self:
        if unknown := sorted(given.keys() - self.DECLARED.keys()):
            raise InputError(f"There is no parameter {unknown[0]}. Choose from: {', '.join(self.DECLARED)}.")
        return self._set(**given)

    def _text_columns(self) -> list[str]:
        named = self.getOrDefault("inputCol")
        return [named] if isinstance(named, str) else list(named)
