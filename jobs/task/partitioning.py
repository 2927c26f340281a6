"""Keys that give every reducer its share. Hadoop hashes keys, and 0 to 15 would reach only ten reducers of sixteen."""

import itertools

from xxhash import xxh32_hexdigest


def reducer_of(key: str, n_reducers: int) -> int:
    """What Hadoop's HashPartitioner makes of a `Text`."""
    code = 1
    for byte in memoryview(key.encode()).cast("b"):
        code = (31 * code + byte) % 2**31
    return code % n_reducers


def key_for_each_reducer(n_reducers: int) -> list[str]:
    keys: dict[int, str] = {}
    candidates = (xxh32_hexdigest(b"", seed) for seed in itertools.count())
    while len(keys) < n_reducers:
        key = next(candidates)
        keys.setdefault(reducer_of(key, n_reducers), key)
    return [keys[reducer] for reducer in range(n_reducers)]
