"""64-bit hashes of terms and rows. They give documents an order that depends on content alone."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, strings)), np.uint64, len(strings))


def scramble(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: a bijection in which every input bit reaches every output bit."""
    values = values ^ (values >> np.uint64(30))
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def hash_rows(matrix: sparse.csr_array, column_keys: np.ndarray) -> np.ndarray:
    """A hash of each row's (column key, value) pairs, whatever their order. An empty row gives 0."""
    pairs = scramble(column_keys.take(matrix.indices) + matrix.data.astype(np.float64).view(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(pairs)])
    return np.diff(running[matrix.indptr])


def hash_matrices(*parts: sparse.csr_array | np.ndarray | None) -> np.ndarray:
    """A hash of each row of some matrices that stand side by side."""
    joined = sparse.hstack([sparse.csr_array(part) for part in parts if part is not None], format="csr")
    return hash_rows(joined, scramble(np.arange(1, joined.shape[1] + 1, dtype=np.uint64)))


def find_keys(keys: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's place `among` ascending ones, and whether it is there."""
    places = np.searchsorted(among, keys)
    found = places < len(among)
    found[found] = among[places[found]] == keys[found]
    return places, found
