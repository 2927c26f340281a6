"""What a batch of documents changed."""

from dataclasses import dataclass

import numpy as np


@dataclass
class News:
    n_documents: int
    """In the batch."""
    n_earlier: int
    counts: np.ndarray
    """Each topic's documents in the batch."""
    earlier: np.ndarray
    """Each topic's documents before it."""
    new: list[int]
    new_subtopics: list[int]
    """Those inside old topics."""
    grew: list[int]
    shrank: list[int]
    """The topics whose share has changed beyond chance, the clearest first."""
