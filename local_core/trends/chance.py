"""How likely a count is if dates and groups have nothing to do with topics."""

import numpy as np
from scipy.special import gammaln


def log_chance(count: np.ndarray, total: np.ndarray, size: np.ndarray, n_documents: np.ndarray) -> np.ndarray:
    """The log of the chance that `total` documents, drawn from all, hold `count` or more of a topic's `size`.

    This is Fisher's exact test. The tail's terms fall ever faster, so a geometric series bounds their sum from above,
    and closely where it is small. Unlike scipy's sum, that takes fractions and costs the same for any count.
    """
    others, outside = total - count, size - count
    rest = n_documents - total - outside
    first = _log_ways(count, outside) + _log_ways(others, rest) - _log_ways(total, n_documents - total)
    ratio = outside * others / ((count + 1.0) * (rest + 1.0))
    return np.minimum(first - np.log(np.maximum(1 - ratio, 1e-300)), 0, where=ratio < 1, out=np.zeros(first.shape))


def _log_ways(taken: np.ndarray, left: np.ndarray) -> np.ndarray:
    return gammaln(taken + left + 1) - gammaln(taken + 1) - gammaln(left + 1)
