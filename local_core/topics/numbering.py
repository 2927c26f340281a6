"""Topic numbers, and what an edit does to them."""

import numpy as np

ASIDE = 2**30
"""In place of a topic's number: the user dropped that topic. Its documents come out as -1."""


def renumbered(values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Each topic `t` becomes `numbers[t]`. Values that are no topic stay."""
    is_topic = (values >= 0) & (values < len(numbers))
    return np.where(is_topic, numbers[np.where(is_topic, values, 0)], values)


def without_aside(values: np.ndarray) -> np.ndarray:
    return np.where(values == ASIDE, -1, values)


def closed_up(is_kept: np.ndarray) -> np.ndarray:
    """The numbers that are left when the others are set aside."""
    return np.where(is_kept, np.cumsum(is_kept) - 1, ASIDE)
