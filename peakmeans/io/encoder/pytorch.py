"""Any sentence-transformers model, run by that library."""

import itertools
import math

import numpy as np

from local_core.data.encoder_recipe import EncoderRecipe
from local_core.engine.parallel import parallel_map
from local_core.errors import import_extra

_TOKENS_PER_BATCH = 512
_LENGTH_STEP = 4


class PyTorchBackend:
    """Dense products round differently with each shape and thread count.

    So a batch's shape follows from the length of its texts alone, and each batch runs on one thread.
    """

    def __init__(self, recipe: EncoderRecipe) -> None:
        purpose = f"The encoder {recipe.name} cannot run on ONNX Runtime, so it"
        library = import_extra("sentence_transformers", "encoder", purpose)
        import transformers

        transformers.logging.disable_progress_bar()
        self._model = library.SentenceTransformer(recipe.name, device="cpu", revision=recipe.revision).eval()
        self._prompt = recipe.prompt
        self._is_transformer = hasattr(self._model[0], "auto_model")
        limit = self._model.max_seq_length
        self.max_tokens: int | None = limit if limit and math.isfinite(limit) else None

    def embed(self, texts: list[str], workers: int) -> list[np.ndarray]:
        import torch

        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            if self._is_transformer:
                return self._in_batches(texts, workers)
            return [self._model.encode(text, prompt=self._prompt, show_progress_bar=False) for text in texts]
        finally:
            torch.set_num_threads(threads)

    def _prompt_features(self) -> dict[str, int]:
        """Some models leave the prompt out of their pooling, and must be told how long it is."""
        if not self._prompt:
            return {}
        ids = self._model.tokenizer(self._prompt)["input_ids"]
        return {"prompt_length": len(ids) - (ids[-1] in self._model.tokenizer.all_special_ids)}

    def _in_batches(self, texts: list[str], workers: int) -> list[np.ndarray]:
        import torch

        tokenizer, most = self._model.tokenizer, self._model.max_seq_length
        tokens = tokenizer([self._prompt + text for text in texts], truncation=True, max_length=most)["input_ids"]
        lengths = [min(-(-len(ids) // _LENGTH_STEP) * _LENGTH_STEP, most) for ids in tokens]
        shortest_first = sorted(range(len(texts)), key=lengths.__getitem__)
        batches = []
        for length, group in itertools.groupby(shortest_first, lengths.__getitem__):
            members, size = list(group), max(_TOKENS_PER_BATCH // length, 1)
            batches += [(members[start : start + size], size, length) for start in range(0, len(members), size)]
        prompt_features = self._prompt_features()

        def encode(batch: tuple[list[int], int, int]) -> np.ndarray:
            members, size, length = batch
            ids = torch.full((size, length), tokenizer.pad_token_id)
            mask = torch.zeros_like(ids)
            for row, member in enumerate(members):
                ids[row, : len(tokens[member])], mask[row, : len(tokens[member])] = torch.tensor(tokens[member]), 1
            torch.set_num_threads(1)
            with torch.inference_mode():
                found = self._model({"input_ids": ids, "attention_mask": mask, **prompt_features})
            return found["sentence_embedding"][: len(members)].float().numpy()

        vector_at = dict(zip(shortest_first, itertools.chain(*parallel_map(encode, batches, workers)), strict=True))
        return [vector_at[at] for at in range(len(texts))]
