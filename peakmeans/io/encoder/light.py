"""Encoders that need no PyTorch: an ONNX graph, or a table with one vector for each token."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from local_core.data.encoder_recipe import EncoderRecipe
from local_core.engine.parallel import parallel_map
from local_core.errors import import_extra
from peakmeans.io.encoder.files import EncoderFiles

_TEXTS_PER_TASK = 32
_SMALLEST_NORM = 1e-12

# Each takes the tokens' vectors and their positions, counted from 1.
_POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "cls": lambda tokens, _: tokens[0],
    "lasttoken": lambda tokens, _: tokens[-1],
    "max": lambda tokens, _: tokens.max(axis=0),
    "mean": lambda tokens, _: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens, _: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens, positions: np.average(tokens, axis=0, weights=positions),
}


def _load_tokenizer(path: Path, max_tokens: int | None) -> Any:
    description = orjson.loads(path.read_bytes())
    description["padding"] = None
    truncation = {"max_length": max_tokens, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    description["truncation"] = truncation if max_tokens else None
    library = import_extra("tokenizers", "onnx", "An encoder")
    tokenizer = library.Tokenizer.from_str(orjson.dumps(description).decode())
    # tokenizers 1.0 added this step, but transformers still installs an earlier version.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class _LightBackend(ABC):
    """Takes one text at a time. An eight-bit graph scales by its whole input, so a batch would change each vector."""

    def __init__(self, recipe: EncoderRecipe) -> None:
        files = EncoderFiles(recipe.name, recipe.revision)
        self.max_tokens = recipe.max_tokens
        self._recipe = recipe
        self._tokenizer = _load_tokenizer(files.fetch(recipe.tokenizer), recipe.max_tokens)
        self._load(files.fetch(recipe.weights))
        self._vector("test")  # Weights that do not suit their tokenizer or us fail now, not in the middle of a run.

    @abstractmethod
    def _load(self, weights: Path) -> None: ...

    @abstractmethod
    def _pooled(self, text: str) -> np.ndarray: ...

    def _vector(self, text: str) -> np.ndarray:
        vector = self._pooled(self._recipe.prompt + text).astype(np.float32)
        return vector / max(np.sqrt(np.square(vector).sum()), _SMALLEST_NORM) if self._recipe.normalises else vector

    def embed(self, texts: list[str], workers: int) -> list[np.ndarray]:
        tasks = (texts[start : start + _TEXTS_PER_TASK] for start in range(0, len(texts), _TEXTS_PER_TASK))
        results = parallel_map(lambda task: list(map(self._vector, task)), tasks, workers)
        return [vector for vectors in results for vector in vectors]


class OnnxBackend(_LightBackend):
    def _load(self, weights: Path) -> None:
        # Its official builds report to Microsoft unless told not to: by the variable, or on Windows by the call.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        runtime = import_extra("onnxruntime", "onnx", "An ONNX encoder")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        # Products round differently with each number of threads, so our threads take whole texts.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = runtime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._n_skipped = 0 if self._recipe.pools_prompt else self._prompt_length()
        is_pooled = "sentence_embedding" in outputs and not self._n_skipped
        self._output = "sentence_embedding" if is_pooled else outputs[0]

    def _encode(self, text: str, add_special_tokens: bool = True) -> list[int]:
        text = text.lower() if self._recipe.lower_case else text
        return self._tokenizer.encode(text, add_special_tokens=add_special_tokens).ids

    def _prompt_length(self) -> int:
        """The prompt's tokens and any marks before them, but not a closing mark such as [SEP]."""
        marked, bare = self._encode(self._recipe.prompt), self._encode(self._recipe.prompt, add_special_tokens=False)
        return len(marked) - (marked[-1] != bare[-1]) if bare else 0

    def _pooled(self, text: str) -> np.ndarray:
        # A graph needs one token at least, and some tokenizers add no marks to an empty text.
        ids = np.array([self._encode(text) or [0]], np.int64)
        positions = np.arange(ids.size, dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": positions[None],
        }
        found = self._session.run([self._output], {name: offered[name] for name in self._inputs if name in offered})
        if found[0].ndim == 2:
            return found[0][0]
        pooled = slice(min(self._n_skipped, ids.size - 1), None)
        tokens = found[0][0, pooled].astype(np.float32)
        modes = self._recipe.pooling.split("+")
        return np.concatenate([_POOLINGS[mode](tokens, positions[pooled] + 1) for mode in modes])


class StaticBackend(_LightBackend):
    def _load(self, weights: Path) -> None:
        arrays = import_extra("safetensors.numpy", "onnx", "A static encoder").load_file(weights)
        # sentence-transformers and Model2Vec name the table differently. The latter may share and weigh its rows.
        table = arrays["embedding.weight" if "embedding.weight" in arrays else "embeddings"].astype(np.float32)
        table = table[arrays["mapping"]] if "mapping" in arrays else table
        self._table = table * arrays["weights"].astype(np.float32)[:, None] if "weights" in arrays else table

    def _pooled(self, text: str) -> np.ndarray:
        ids = np.array(self._tokenizer.encode(text, add_special_tokens=False).ids, np.int64)
        # Each distinct token is looked up once, so that memory does not grow with the text.
        tokens, counts = np.unique(ids, return_counts=True)
        return (self._table[tokens] * counts[:, None]).sum(axis=0) / max(len(ids), 1)
