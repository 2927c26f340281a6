"""Read a model of format 1, which named the classes of release 0.1.0 and kept its edits as a list."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays import hash_strings
from local_core.data.block_maker import BlockMaker, EncoderRecipe
from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.data.vocabulary import Vocabulary
from local_core.methods.registry import METHODS
from local_core.text.settings import WORDS
from local_core.text.spellings import Lexicon
from local_core.topics import editing
from local_core.topics.keywords import FEWEST_READABLE, KEYWORDS, TITLE_SEPARATOR, TITLE_WORDS
from local_core.topics.model import Model
from local_core.topics.rule import Rule
from local_core.topics.table import TopicTable
from peakmeans.exports.schema import KINDS

_AS_FORMAT_2: dict[str, tuple[str, dict[str, Any]]] = {
    "InputForm": ("input", {"boilerplate": None}),
    "TermSettings": ("terms", {"longest_word": 40, "scheme": WORDS, "opening": 0, "keep_chat_marks": False}),
    "TopicModel": ("log odds", {"sharpness": 20.0, "confidence": 1.45, "second_share": 0.3, "second_gain": 0.06}),
    "SphericalCentres": ("spherical centres", {}),
    "NearestCentre": ("nearest centre", {"unfamiliar_radii": 3}),
    "Projection": ("projection", {}),
    "KeywordSum": ("keyword sum", {}),
    "FittedLabels": ("fitted labels", {}),
}
"""The kind that each old class became, with the constants that were then in the code."""


def migrate_model(description: Any, arrays: Mapping[str, np.ndarray]) -> Model:
    old = _read(description["model"], arrays)
    model, profiles = _with_edits(old), old.profiles
    table = replace(
        model.topics, names=profiles.names, sizes=profiles.sizes, distinct=profiles.distinct, sums=profiles.sums
    )
    model = replace(model, topics=_with_words(table, old.vocabulary))
    _try_out(model)
    return model


def _try_out(model: Model) -> None:
    """Format 1 has no checksum, so parts that do not fit together must fail here and not in the middle of a run."""
    table, form, terms = model.topics, model.form, model.vocabulary.terms
    lengths = {len(table.names), len(table.origins), len(table.sizes), len(table.distinct), table.sums.shape[0]}
    if model.method not in METHODS or len(lengths) > 1 or not all(isinstance(name, str) for name in table.names):
        raise ValueError("inconsistent model")
    METHODS[model.method](**model.parameters).validate()
    if form.terms is not None:
        BlockMaker(form)(Documents([""], [""], ["word"]))
    learned = getattr(model.rules[0].classifier, "vector_weights", None)
    width = form.dimensions or (len(learned) if learned is not None else None)
    every_term, vectors = sparse.csr_array(np.ones((1, len(terms)))), np.ones((1, width)) if width else None
    with np.errstate(invalid="raise"):
        model.judge(Block(np.ones(1, np.uint64), np.zeros(1, np.int64), terms, every_term, vectors))


def _with_words(table: TopicTable, vocabulary: SimpleNamespace) -> TopicTable:
    """The keywords that format 1 showed. It did not count mentions, so a term's weight stands in for them."""
    words, sums = vocabulary.words, table.sums
    if not words:
        return table
    totals, n_documents = sums.sum(axis=0, dtype=np.float64), table.distinct.sum()
    appeal = np.array([0.5 if len(word) == 1 else 1 for word in words])
    keywords = []
    for cluster, size in enumerate(table.distinct):
        entries = slice(*sums.indptr[cluster : cluster + 2])
        terms, mass = sums.indices[entries], sums.data[entries]
        outside = (np.maximum(totals[terms] - mass, 0) + 0.1) / max(n_documents - size, 1)
        merit = mass * np.log1p(mass / max(size, 1) / outside) * appeal[terms]
        best = np.argsort(-merit, kind="stable")[:KEYWORDS]
        keywords.append([words[term] for term in terms[best[merit[best] > 0]]])
    titles = [TITLE_SEPARATOR.join(found[:TITLE_WORDS]) for found in keywords]
    # Format 1 spelled out even secrets. The rarest term is in at least one document, which bounds the others' counts.
    is_common = 2 * np.exp(vocabulary.idf.max() - vocabulary.idf) - 1 >= FEWEST_READABLE
    kept = np.flatnonzero(is_common | np.isin(words, [word for found in keywords for word in found]))
    expressions = [words[term] for term in kept]
    return replace(table, expressions=expressions, mentions=sums[:, kept], keywords=keywords, titles=titles)


def _with_edits(old: SimpleNamespace) -> Model:
    k = old.classifier.n_clusters
    rule, table = (
        Rule(_vocabulary(old.vocabulary), old.classifier, np.arange(k)),
        TopicTable.without_documents([""] * k, ["found"] * k),
    )
    model = Model(old.method, old.parameters, old.form, [rule], table, old.method == "peakmeans", old.outliers)
    for edit in old.edits:
        if hasattr(edit, "numbers"):
            model = editing.renumber(model, edit.numbers)
        else:
            model = editing.divide(model, edit.cluster, _with_edits(edit.parts).rules[0])
    return model


def _vocabulary(old: SimpleNamespace) -> Vocabulary:
    if old.words is None:
        return Vocabulary(old.terms)
    # Of the words that were seen in fitting, the file has only the commonest of each term.
    return Vocabulary(old.terms, old.idf, [], Lexicon.of(hash_strings(old.words), old.terms))


def _read(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_read(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    kind, content = value["$"], value["of"]
    if kind == "array":
        return arrays[content]
    if kind in ("csr", "tuple"):
        parts = tuple(_read(content, arrays))
        if kind == "tuple":
            return parts
        matrix = sparse.csr_array(parts, shape=value["shape"])
        matrix.check_format()  # scipy would follow a wrong index out of the array.
        return matrix
    items = {name: _read(item, arrays) for name, item in content.items()}
    if kind not in _AS_FORMAT_2:
        return items if kind == "dict" else SimpleNamespace(**items)
    if items.get("encoder"):
        items["encoder"] = EncoderRecipe(items["encoder"])
    new_kind, constants = _AS_FORMAT_2[kind]
    holder, names = KINDS[new_kind]
    return holder(*map((items | constants).__getitem__, names.split()))
