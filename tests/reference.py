"""DPMCSKM in plain loops, as the paper reads. It shares no code with the product."""

import math
from fractions import Fraction
from types import SimpleNamespace

ONE = 2**30


def unit(row):
    length = math.sqrt(sum(value * value for value in row))
    return [value / length for value in row]


def similarity(a, b):
    return round(max(-1, min(1, sum(x * y for x, y in zip(a, b, strict=True)))) * ONE)


def rescaled(values, top):
    rest = [value for at, value in enumerate(values) if at != top]
    least, span = min(rest), max(rest) - min(rest)
    return [1 if at == top or not span else (value - least) / span for at, value in enumerate(values)]


def density_peaks(rows, k, sigma):
    ids = range(len(rows))
    q = [[similarity(a, b) for b in rows] for a in rows]
    pairs = sorted((q[i][j] for i in ids for j in ids if i < j), reverse=True)
    cutoff = pairs[math.floor(Fraction(str(sigma)) * len(pairs))]
    density = [1 + sum(q[i][j] > cutoff for j in ids if j != i) for i in ids]
    order = sorted(ids, key=lambda i: (-density[i], i))
    top = order[0]
    separation = [
        max(1 - q[i][j] / ONE for j in ids if j != i)
        if i == top
        else min(1 - q[i][j] / ONE for j in order[: order.index(i)])
        for i in ids
    ]
    zeta = [a * b for a, b in zip(rescaled(density, top), rescaled(separation, top), strict=True)]
    peaks = sorted((i for i in order if i == top or separation[i] > 0), key=lambda i: -zeta[i])[:k]
    return SimpleNamespace(cutoff=cutoff, density=density, separation=separation, zeta=zeta, peaks=peaks)


def assign(row, centres, mac, srl):
    q = [similarity(row, centre) for centre in centres]
    first, *rest = sorted(range(len(centres)), key=lambda j: -q[j])[:mac]
    return [first] + [j for j in rest if q[first] > 0 and q[j] >= (1 - srl) * q[first] - 1]


def mcskm(rows, centres, mac, srl):
    history, n_iter = [], 0
    while True:
        n_iter += 1
        joined = [assign(row, centres, mac, srl) for row in rows]
        sets = [set(clusters) for clusters in joined]
        if history and sets == history[-1]:
            return SimpleNamespace(memberships=joined, centres=centres, n_iter=n_iter)
        moved = []
        for j, centre in enumerate(centres):
            total = [
                sum(column) for column in zip(*(r for r, s in zip(rows, sets, strict=True) if j in s), strict=True)
            ]
            moved.append(unit(total) if any(total) else centre)
        cosines = [sum(x * y for x, y in zip(a, b, strict=True)) for at, a in enumerate(moved) for b in moved[:at]]
        if mac > 1 and (sets in history or max(cosines, default=0) >= 1 - 1e-9):
            mac, history = 1, []
        else:
            centres = moved
            history.append(sets)
