"""Files, folders and standard input as batches of documents."""

from peakmeans.reading.reader import read_documents, read_vectors, read_word_list
from peakmeans.reading_options import ReadOptions

__all__ = ["ReadOptions", "read_documents", "read_vectors", "read_word_list"]
