"""Documents, embeddings and matrices as blocks, in the form that a model takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from local_core.data.blocks import Block, CopyCounter, TextToBlock, matrix_block, with_vectors
from local_core.data.documents import Documents
from local_core.engine.machine import BlockStore, Machine
from local_core.engine.parallel import parallel_map
from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.methods.registry import METHODS
from local_core.model.model import InputForm, Model
from local_core.text.analyzer import analyzer_for

_ROWS_PER_BLOCK = 4096

Matrix: TypeAlias = sparse.csr_array | np.ndarray


def checked_matrix(values: object, name: str) -> Matrix:
    """Numbers in rows, as float64; a sparse matrix in canonical form."""
    try:
        matrix = (
            sparse.csr_array(values, dtype=float, copy=True) if sparse.issparse(values) else np.asarray(values, float)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be texts, a sparse matrix or rows of numbers ({error}).") from None
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{name} must have rows and columns, but its shape is {matrix.shape}. Reshape it.")
    if not isinstance(matrix, np.ndarray):
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        raise InputError(f"{name} holds NaN or infinity. Fill in or remove those rows.")
    return matrix


def matrix_form(matrix: Matrix) -> InputForm:
    width = matrix.shape[1]
    return InputForm(dimensions=width) if isinstance(matrix, np.ndarray) else InputForm(sparse_columns=width)


def _described(form: InputForm) -> str:
    if form.terms is None:
        kind = "sparse" if form.dimensions is None else "dense"
        return f"{kind} rows of {form.dimensions or form.sparse_columns} numbers"
    return f"text with vectors of {form.dimensions} numbers" if form.dimensions else "text without vectors"


def require_form(expected: InputForm, given: InputForm) -> None:
    if given != expected:
        raise InputError(f"The model takes {_described(expected)}, but was given {_described(given)}.")


@dataclass
class Intake:
    """Makes blocks for one method and one form of input."""

    machine: Machine
    method: type[Method]
    form: InputForm
    previews: bool = True
    for_fitting: bool = True

    @classmethod
    def for_model(cls, machine: Machine, model: Model, previews: bool = True, for_fitting: bool = False) -> "Intake":
        method = METHODS[model.method]
        if not method.labels_new_documents:
            raise InputError(
                f"{model.method} has no rule for new documents: it labels only those it was fitted on. "
                "Cluster them all together, or use the default method."
            )
        return cls(machine, method, model.form, previews, for_fitting)

    @property
    def text_to_block(self) -> TextToBlock:
        assert self.form.terms is not None
        sequences = self.for_fitting and self.method.needs_word_order
        return TextToBlock(self.form.terms, self.previews, self.for_fitting, sequences)

    def from_text(self, batches: Iterable[Documents], vectors: np.ndarray | None = None) -> Iterator[Block]:
        """`vectors` are the user's own embeddings, one row for each document."""
        if self.form.terms is None:
            raise InputError(f"The model takes {_described(self.form)}, but was given text.")
        require_form(self.form, replace(self.form, dimensions=None if vectors is None else vectors.shape[1]))
        if (vectors is not None or self.form.encoder) and not self.method.joins_vectors:
            raise InputError(f"Only the default method joins vectors with terms, not {self.method.name}.")
        if vectors is not None and self.form.encoder:
            raise InputError("Give either an encoder or your own vectors, not both.")
        if self.form.encoder:
            from peakmeans.io.encoder import Encoder

            encode = Encoder(self.form.encoder)
            return (with_vectors(self.text_to_block(batch), encode(batch.texts)) for batch in batches)
        blocks = parallel_map(self.text_to_block, self._warmed_up(batches), self.machine.workers, processes=True)
        return blocks if vectors is None else _beside(blocks, vectors)

    def _warmed_up(self, batches: Iterable[Documents]) -> Iterator[Documents]:
        """Load the segmenter here, if the text needs it, so that forked workers and the report share one copy."""
        for number, batch in enumerate(batches):
            if number == 0:
                analyzer_for(self.text_to_block.settings).count_words([text[:100] for text in batch.texts[:20]])
            yield batch

    def from_matrix(self, matrix: Matrix, documents: Documents | None = None) -> Iterator[Block]:
        require_form(self.form, matrix_form(matrix))
        if self.method.needs_counts and not isinstance(matrix, np.ndarray):
            # Counts cannot be negative, so negative values, as from a hashing vectoriser, get columns of their own.
            matrix = sparse.hstack([matrix.maximum(0), (-matrix).maximum(0)], format="csr")
        for start in range(0, matrix.shape[0], _ROWS_PER_BLOCK):
            block = matrix_block(matrix[start : start + _ROWS_PER_BLOCK], self.method.zero_is_a_point)
            yield replace(block, documents=documents and documents.take(range(start, start + len(block))))

    def counted(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Show progress, and refuse input that is too large as soon as it is seen to be."""
        n_documents = 0
        for block in blocks:
            n_documents += len(block)
            if self.for_fitting:
                self.method.check_size(n_documents)
            self.machine.progress.report(f"reading: {n_documents:,} documents so far")
            yield block

    def store(self, blocks: Iterable[Block]) -> BlockStore:
        with self.machine.progress.stage("terms"):
            return BlockStore(map(CopyCounter().number, self.counted(blocks)))


def _beside(blocks: Iterable[Block], vectors: np.ndarray) -> Iterator[Block]:
    n_documents = 0
    for block in blocks:
        n_documents += len(block)
        if n_documents <= len(vectors):
            yield with_vectors(block, vectors[n_documents - len(block) : n_documents])
    if n_documents != len(vectors):
        raise InputError(f"There are {n_documents:,} documents but {len(vectors):,} vectors. Give one for each.")
