"""Sentence embeddings, from a model on the Hugging Face hub or in a folder."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from local_core.engine.parallel import parallel_map, usable_cores
from local_core.errors import InputError, import_extra
from local_core.text.markup import strip_markup

_TOKENS_PER_BATCH = 512
_LENGTH_STEP = 4
_CHARACTERS_PER_TOKEN = 12


def encoder_reference(name: str | None) -> str | None:
    """What a saved model remembers: a folder's full path, so that it works from anywhere, or the hub's name."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


@functools.lru_cache(maxsize=1)
def _load(name: str) -> Any:
    library = import_extra("sentence_transformers", "encoder", "An encoder")
    import transformers

    transformers.logging.disable_progress_bar()
    try:
        return library.SentenceTransformer(name, device="cpu").eval()
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name} could not be loaded ({str(error).splitlines()[0]}). "
            "Give a sentence-transformers model's name on the hub, or its folder."
        ) from None


class Encoder:
    """Gives a text the same vector to the last bit, whatever comes with it.

    Dense products round differently with each shape and thread count. So a batch's shape follows from the length of
    its texts alone, and each batch runs on one thread.
    """

    def __init__(self, name: str) -> None:
        self._model = _load(name)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        most = self._model.max_seq_length
        texts = [strip_markup(text).strip()[: most * _CHARACTERS_PER_TOKEN] for text in texts]
        distinct = list(dict.fromkeys(texts))
        tokens = self._model.tokenizer(distinct, truncation=True, max_length=most)["input_ids"]
        lengths = [min(-(-len(ids) // _LENGTH_STEP) * _LENGTH_STEP, most) for ids in tokens]
        batches = []
        for length, group in itertools.groupby(
            sorted(range(len(distinct)), key=lengths.__getitem__), lengths.__getitem__
        ):
            members, size = list(group), max(_TOKENS_PER_BATCH // length, 1)
            batches += [(members[start : start + size], size, length) for start in range(0, len(members), size)]

        def encode(batch: tuple[list[int], int, int]) -> np.ndarray:
            members, size, length = batch
            ids = torch.full((size, length), self._model.tokenizer.pad_token_id)
            mask = torch.zeros_like(ids)
            for row, member in enumerate(members):
                ids[row, : len(tokens[member])], mask[row, : len(tokens[member])] = torch.tensor(tokens[member]), 1
            torch.set_num_threads(1)
            with torch.inference_mode():
                found = self._model({"input_ids": ids, "attention_mask": mask})["sentence_embedding"]
            return found[: len(members)].float().numpy()

        threads = torch.get_num_threads()
        vector_of: dict[str, np.ndarray] = {}
        for (members, _, _), vectors in zip(batches, parallel_map(encode, batches, usable_cores()), strict=True):
            vector_of.update(zip((distinct[member] for member in members), vectors, strict=True))
        torch.set_num_threads(threads)
        # Punctuation and emoji alone are as empty here as they are without an encoder.
        return np.array([vector_of[text] * any(map(str.isalpha, text)) for text in texts])
