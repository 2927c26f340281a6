"""The inputs that a command names, as blocks on one machine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from local_core.data.blocks import Block
from local_core.errors import InputError
from local_core.model.model import InputForm
from local_core.text.analyzer import TermSettings
from peakmeans.intake import Intake, checked_matrix, matrix_form
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents, read_vectors


class Inputs:
    """Text, text with the user's embeddings beside it, or a table of numbers."""

    def __init__(self, paths: Sequence[str], options: ReadOptions, vectors_file: str | None = None) -> None:
        for path in paths:
            if "://" in path:
                raise InputError(f"{path} is not on this machine. For a file on HDFS, add --runner hadoop.")
        self._paths, self._options = paths, options
        self._embeddings = _load_embeddings(vectors_file) if vectors_file else None
        self._table = None if vectors_file else read_vectors(paths, options)

    def form(self, terms: TermSettings, encoder: str | None = None) -> InputForm:
        if self._table is not None:
            return replace(matrix_form(self._table[1]), encoder=encoder)
        return InputForm(terms, encoder, None if self._embeddings is None else self._embeddings.shape[1])

    def blocks(self, intake: Intake) -> Iterator[Block]:
        if self._table is not None:
            return intake.from_matrix(self._table[1], self._table[0])
        return intake.from_text(read_documents(self._paths, self._options), self._embeddings)


def _load_embeddings(path: str) -> np.ndarray:
    if Path(path).suffix.lower() != ".npy":
        table = read_vectors([path], ReadOptions())
        if table is None:
            raise InputError(f"{path} is not a table of numbers. Give a .npy file, or one row of numbers a document.")
        return table[1]
    try:
        values = np.load(path)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} could not be read as a numpy array ({error}). Save it with numpy.save.") from None
    return checked_matrix(values, path)
