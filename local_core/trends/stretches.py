"""The stretches of time in which a topic stands out: rises, falls and peaks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from local_core.trends.findings import FALSE_ALARMS, Candidate, Contrast, Subject
from local_core.trends.tables import Table, Timeline

_WEEK = 7
_MOST_PER_TOPIC = 3
_LARGEST_CLUMP = 4
"""A burst counts for a quarter at the least, so that an outage is found although its messages come all at once."""
_STEADYING = 5
"""So much variance of the plain kind is added, lest two documents on one day be taken for a habit."""


@dataclass
class Stretches:
    """Runs of periods, each from `starts` up to but without `stops`."""

    timeline: Timeline
    daily: Table
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline, daily: Table) -> "Stretches":
        """All that reach the first or the latest period, and enough of the others to come near any."""
        filled = np.flatnonzero(timeline.totals[timeline.usual]) + timeline.usual.start
        n = len(filled)
        pairs = {(0, stop) for stop in range(1, n)} | {(start, n) for start in range(1, n)}
        length = 1
        while length < n:
            pairs |= {(start, start + length) for start in range(0, n - length + 1, 1 + length // 8)}
            length += 1 + length // 6
        firsts, afters = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
        every = cls(timeline, daily, filled[firsts], filled[afters - 1] + 1)
        # Weekdays differ, so a period of which only a few days are there cannot be a side on its own.
        weights = np.where(timeline.is_partial, timeline.n_days, _WEEK)
        weights[timeline.totals == 0] = 0
        inside = every.sums(weights)
        is_fair = np.minimum(inside, weights.sum() - inside) >= _WEEK
        return cls(timeline, daily, every.starts[is_fair], every.stops[is_fair])

    def sums(self, by_period: np.ndarray) -> np.ndarray:
        running = np.append(0, np.cumsum(by_period))
        return running[self.stops] - running[self.starts]

    def candidates(self, subjects: list[Subject], n_families: int) -> Iterator[Candidate]:
        log_tests = np.log(max(len(self.starts), 1) * len(subjects) * n_families)
        for subject in subjects:
            yield from itertools.islice(self._in_turn(subject, log_tests), _MOST_PER_TOPIC)

    def _in_turn(self, subject: Subject, log_tests: float) -> Iterator[Candidate]:
        """Each finding's periods are set aside for the next search, so that an old peak does not hide a new rise."""
        is_left = np.ones(len(self.timeline.names), bool)
        whole = contrast = self._contrast(subject, is_left)
        is_open = whole.is_large()
        while len(places := np.flatnonzero(is_open & contrast.is_large())):
            plain = contrast[places].log_chance() + log_tests
            if plain.min() >= np.log(FALSE_ALARMS):
                return
            clumps = self._clumps(subject, is_left, contrast)[places]
            logs = np.maximum(plain, contrast[places].log_chance(clumps) + log_tests)
            notable = {
                places[at]: logs[at] for at in np.argsort(plain, kind="stable") if logs[at] < np.log(FALSE_ALARMS)
            }
            if not notable:
                return
            best = self._plainest(list(notable), subject.counts(self.timeline), whole)
            found = self._candidate(subject, best, whole[best], notable[best], log_tests)
            # A fall speaks of all the time since, and so goes with no other finding.
            if is_left.all() or found.finding.kind != "fall":
                yield found
            if found.finding.kind == "fall":
                return
            is_left[found.rows] = False
            is_open &= (self.starts > self.stops[best]) | (self.stops < self.starts[best])
            contrast = self._contrast(subject, is_left)

    def _contrast(self, subject: Subject, is_left: np.ndarray) -> Contrast:
        counts, totals = subject.counts(self.timeline) * is_left, self.timeline.totals * is_left
        return Contrast.within(self.sums(counts), self.sums(totals), counts.sum(), totals.sum())

    def _clumps(self, subject: Subject, is_left: np.ndarray, contrast: Contrast) -> np.ndarray:
        """How many documents come at a time, as when a message is sent thrice: the variance of days over chance's."""
        periods = np.searchsorted(self.timeline.first_days, self.daily.names, "right") - 1
        counts, totals = subject.counts(self.daily) * is_left[periods], self.daily.totals * is_left[periods]
        products = [np.bincount(periods, terms) for terms in (counts * counts, counts * totals, totals * totals)]
        inside = [self.sums(by_period) for by_period in products]
        outside = [by_period.sum() - part for by_period, part in zip(products, inside, strict=True)]
        ratios = []
        for side, (own_squares, mixed, total_squares) in ((contrast, inside), (contrast.reversed(), outside)):
            total = np.maximum(side.total, 1)
            share = side.count / total
            seen = own_squares - 2 * share * mixed + share**2 * total_squares
            expected = share * (1 - share) * (total - total_squares / total)
            ratios.append((seen + _STEADYING) / (expected + _STEADYING))
        return np.clip(np.maximum(*ratios), 1, _LARGEST_CLUMP)

    def _plainest(self, notable: list[int], counts: np.ndarray, contrast: Contrast) -> int:
        """The strongest, unless the share stays nearly as high up to one end of the timeline: that is no peak."""
        best, usual, totals = notable[0], self.timeline.usual, self.timeline.totals
        count, total, other_count, other_total = contrast[best].figures
        halfway = (count / total + other_count / other_total) / 2
        later, earlier = slice(self.stops[best], usual.stop), slice(usual.start, self.starts[best])
        for rest, reaches in ((later, self.stops == usual.stop), (earlier, self.starts == usual.start)):
            if counts[rest].sum() >= halfway * totals[rest].sum():
                return next((at for at in notable if reaches[at]), best)
        return best

    def _candidate(
        self, subject: Subject, at: int, contrast: Contrast, log_chance: float, log_tests: float
    ) -> Candidate:
        timeline, start, stop = self.timeline, int(self.starts[at]), int(self.stops[at])
        excess = subject.counts(timeline) - timeline.totals * contrast.other_count / contrast.other_total
        top = timeline.names[start + excess[start:stop].argmax()]
        kind = "rise" if stop == timeline.usual.stop else "peak"
        if start == timeline.usual.start and 4 * contrast.total > timeline.totals.sum():
            kind, start, stop = "fall", stop, timeline.usual.stop
            count, total = subject.counts(timeline)[start:stop].sum(), timeline.totals[start:stop].sum()
            contrast = Contrast.within(count, total, subject.counts(timeline).sum(), timeline.totals.sum())
        when = {"start": timeline.names[start], "end": timeline.names[stop - 1], "top": top}
        return Candidate.of(kind, subject, contrast, log_chance, log_tests, slice(start, stop), **when)
