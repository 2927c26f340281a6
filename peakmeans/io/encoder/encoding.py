"""Texts as vectors, by the recipe that a model holds."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import metadata
from typing import Protocol

import numpy as np

from local_core.data.block_maker import InputForm
from local_core.data.documents import Documents
from local_core.data.encoder_recipe import EncoderRecipe
from local_core.engine.parallel import usable_cores
from local_core.errors import InputError
from local_core.text.markup import strip_markup
from peakmeans.io.encoder.files import checksum_of, loading
from peakmeans.io.encoder.light import OnnxBackend, StaticBackend
from peakmeans.io.encoder.pytorch import PyTorchBackend

_CHARACTERS_PER_TOKEN = 12


class Backend(Protocol):
    max_tokens: int | None

    def embed(self, texts: list[str], workers: int) -> list[np.ndarray]:
        """A text's vector depends neither on the other texts nor on `workers`."""


_BACKENDS: dict[str, Callable[[EncoderRecipe], Backend]] = {
    "onnx": OnnxBackend,
    "static": StaticBackend,
    "pytorch": PyTorchBackend,
}
_LIBRARIES = {
    "onnx": ("onnxruntime", "tokenizers"),
    "static": ("tokenizers",),
    "pytorch": ("sentence_transformers", "tokenizers", "torch", "transformers"),
}


def encoder_libraries(recipe: EncoderRecipe | None) -> list[str]:
    """Those that shape its vectors. A model can be edited and saved on a machine that lacks them."""
    names = _LIBRARIES[recipe.backend] if recipe else ()
    return [name for name in names if any(metadata.distributions(name=name))]


@functools.lru_cache(maxsize=1)
def load_backend(recipe: EncoderRecipe) -> Backend:
    with loading(recipe.name):
        if recipe.checksum and recipe.checksum != checksum_of(recipe):
            raise InputError(
                f"The encoder in {recipe.name} has changed since the model was fitted. "
                "Put the earlier files back, or cluster again."
            )
        return _BACKENDS[recipe.backend](recipe)


def _readable(text: str) -> str:
    """Tokenizers refuse half of a surrogate pair, as when an export cuts an emoji in two."""
    return strip_markup(text).encode(errors="ignore").decode().strip()


class Encoder:
    """Gives a text the same vector to the last bit, whatever comes with it and on any number of threads."""

    def __init__(self, recipe: EncoderRecipe, workers: int | None = None) -> None:
        self._backend = load_backend(recipe)
        self._workers = workers or usable_cores()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        # The tokenizer would read all of a long text before dropping most of it.
        max_characters = self._backend.max_tokens and self._backend.max_tokens * _CHARACTERS_PER_TOKEN
        texts = [_readable(text)[:max_characters] for text in texts]
        distinct = list(dict.fromkeys(texts))
        vector_of = dict(zip(distinct, self._backend.embed(distinct, self._workers), strict=True))
        # Punctuation and emoji alone are as empty here as they are without an encoder.
        return np.array([vector_of[text] * any(map(str.isalpha, text)) for text in texts])


def with_vectors(batch: Documents, form: InputForm, workers: int | None = None) -> Documents:
    """The documents with the vectors that the form's encoder gives their texts, without the boilerplate."""
    assert form.encoder is not None
    texts = batch.texts if form.boilerplate is None else form.boilerplate.cut(batch.texts)
    return replace(batch, numbers=Encoder(form.encoder, workers)(texts))
