"""Tallies by day and by group, and what counts as a finding."""

import datetime
import functools
import operator
import random

import numpy as np
import pytest
from scipy.stats import hypergeom

from jobs.task.codec import from_line, to_line
from local_core.data.documents import Documents
from local_core.errors import PeakMeansWarning
from local_core.trends import tally
from local_core.trends.analysis import find_trends
from local_core.trends.findings import Contrast
from local_core.trends.tally import Tally, facet_columns

PARENTS = np.repeat(np.arange(5), 4)


def documents_of(days=None, groups=None):
    """`days` count from 1 January 2025, which is a Wednesday."""
    dates = [] if days is None else (np.datetime64("2025-01-01") + np.asarray(days)).astype(str).tolist()
    values = [] if groups is None else [{"region": str(group)} for group in groups]
    return Documents(rows=[""] * len(dates or values), dates=dates, groups=values)


def tally_of(documents, nodes):
    return Tally.of(facet_columns(documents) | {"node": nodes, "unfamiliar": [False] * len(nodes)})


def breakdown_of(counted, parents=PARENTS):
    """Its nodes are subtopics."""
    nodes = counted.nodes(outliers=False)
    return counted.breakdown(np.append(parents, -1)[nodes], nodes)


def trends_of(parts, days=None, groups=None, period=None):
    return find_trends(breakdown_of(tally_of(documents_of(days, groups), parts)), 5, PARENTS, period)


def steady(n=3000, n_days=365, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(20, size=n), rng.integers(n_days, size=n), rng


def told(trends):
    return [(one.kind, one.cluster, one.subtopic, one.value or one.start, one.end) for one in trends.findings]


def test_tallies_add_up_in_any_order_and_survive_a_job():
    parts, days, rng = steady(500, 40)
    documents = documents_of(days, rng.integers(30, size=500))
    documents.dates[:200] = [""] * 200
    parts[::7] = -1
    whole = to_line(tally_of(documents, parts))
    for seed in range(5):
        pieces = np.split(np.arange(500), sorted(random.Random(seed).choices(range(500), k=6)))
        tallies = [from_line(to_line(tally_of(documents.take(rows), parts[rows]))) for rows in pieces]
        random.Random(seed).shuffle(tallies)
        assert to_line(functools.reduce(operator.add, tallies, Tally())) == whole


def test_taking_documents_away_equals_counting_again_and_leaves_none_of_their_groups():
    parts, days, _ = steady(500, 40)
    documents = documents_of(days, np.arange(500) // 100)
    first, rest = (tally_of(documents.take(rows), parts[rows]) for rows in np.split(np.arange(500), [150]))
    assert to_line(tally_of(documents, parts) - first) == to_line(rest)
    assert breakdown_of(rest).groups[0].values == ["1", "2", "3", "4"]


def test_a_column_with_too_many_values_is_left_out_in_any_order(monkeypatch):
    monkeypatch.setattr(tally, "MAX_VALUES", 5)
    a, b, c = (tally_of(documents_of(groups=range(n, n + 3)), np.zeros(3, int)) for n in (0, 2, 4))
    assert len(breakdown_of(a + b).groups[0].values) == 5
    assert to_line(a + b + c) == to_line(c + a + b)
    with pytest.warns(PeakMeansWarning, match='"region" has more than'):
        trends = find_trends(breakdown_of(a + b + c), 5, PARENTS)
    assert (trends.groups, trends.left_out) == ([], ["region"])


def test_documents_of_which_only_some_have_dates_join_in_step():
    bare = Documents(["x"], [""], ["text"])
    joined = Documents.concatenate([bare, documents_of([0], ["N"]), bare])
    assert (joined.dates, joined.groups) == (["", "2025-01-01", ""], [{}, {"region": "N"}, {}])


@pytest.mark.parametrize(
    ("n_days", "first", "last"),
    [
        (20, "2025-01-01", "2025-01-20"),
        (90, "2025-W01", "2025-W14"),
        (365, "2025-01", "2025-12"),
        (2000, "2025-Q1", "2030-Q2"),
        (5000, "2025", "2038"),
    ],
)
def test_the_period_follows_the_span(n_days, first, last):
    names = trends_of(np.zeros(n_days, int), range(n_days)).timeline.names
    assert (names[0], names[-1]) == (first, last)


def test_weeks_are_those_of_iso_8601():
    timeline = trends_of(np.zeros(800, int), range(-5, 795), period="week").timeline
    weeks = [datetime.date.fromisoformat(day).isocalendar() for day in timeline.first_days]
    assert [(name, 1) for name in timeline.names] == [(f"{year}-W{week:02}", day) for year, week, day in weeks]
    assert timeline.totals[:2].tolist() == [3, 7]


def test_a_stray_date_is_counted_but_stretches_nothing():
    timeline = trends_of(np.zeros(201, int), [-40000, *range(59), *range(90, 231)]).timeline
    assert timeline.names == ["1915-06", *(f"2025-{month:02}" for month in range(1, 9))]
    assert (timeline.totals[:4].tolist(), timeline.usual) == ([1, 31, 28, 0], slice(1, 9))
    assert timeline.is_partial[1:].tolist() == [False] * 7 + [True]


def test_dates_that_name_only_months_make_whole_months():
    timeline = trends_of(np.zeros(3, int), [0, 31, 59]).timeline
    assert (timeline.names, timeline.is_partial.any()) == (["2025-01", "2025-02", "2025-03"], False)


def test_the_chance_bounds_fishers_closely_from_above():
    rng = np.random.default_rng(0)
    total, other_total = rng.integers(10, 3000, (2, 2000))
    contrast = Contrast(
        rng.binomial(total, 0.2), total, rng.binomial(other_total, rng.uniform(0, 0.2, 2000)), other_total
    )
    large = contrast[contrast.is_large()]
    exact = hypergeom.logsf(
        large.count - 1, large.total + large.other_total, large.count + large.other_count, large.total
    )
    gap = large.log_chance() - exact
    assert gap.min() > -1e-6
    assert gap[exact < np.log(1e-4)].max() < 0.1


@pytest.mark.parametrize(("n", "n_days"), [(200, 20), (3000, 365), (20000, 100)])
def test_shuffled_dates_and_groups_seldom_give_a_finding(n, n_days):
    rng = np.random.default_rng(1)
    parts = rng.choice(20, n, p=rng.dirichlet(np.ones(20)))
    days, groups = (n_days * rng.beta(3, 1, n)).astype(int), rng.zipf(2, n).clip(max=40)
    documents = documents_of(days, groups)
    orders = (rng.permutation(n) for _ in range(40))
    assert (
        sum(bool(find_trends(breakdown_of(tally_of(documents, parts[at])), 5, PARENTS).findings) for at in orders) <= 2
    )


@pytest.mark.parametrize(
    ("first", "last", "finding"),
    [
        (243, 364, ("rise", 2, None, "2025-09", "2025-12")),
        (151, 180, ("peak", 2, None, "2025-06", "2025-06")),
        (0, 30, ("peak", 2, None, "2025-01", "2025-01")),
        (0, 180, ("fall", 2, None, "2025-07", "2025-12")),
    ],
)
def test_one_change_gives_one_finding(first, last, finding):
    """Neither the other topics, whose shares give way, nor the topic's own subtopics repeat it."""
    parts, days, rng = steady()
    n = 4 * (last - first)
    parts, days = np.append(parts, rng.integers(8, 12, n)), np.append(days, rng.integers(first, last + 1, n))
    trends = trends_of(parts, days)
    assert told(trends) == [finding]
    found, is_own = trends.findings[0], PARENTS[parts] == 2
    inside = ((days >= first) & (days <= last)) != (found.kind == "fall")
    assert (found.count, found.total) == (is_own[inside].sum(), inside.sum())
    assert (found.other_count, found.other_total) == (is_own[~inside].sum(), (~inside).sum())


def test_an_old_peak_does_not_hide_a_new_rise_of_a_subtopic():
    parts, days, _ = steady()
    trends = trends_of(np.append(parts, [5] * 240), [*days, *list(range(60, 90)) * 6, *list(range(335, 365)) * 2])
    assert {("peak", 1, 5, "2025-03", "2025-03"), ("rise", 1, 5, "2025-12", "2025-12")} <= set(told(trends))


def test_more_documents_of_every_topic_are_no_finding():
    parts, days, _ = steady(20000)
    assert told(trends_of(parts, np.where(np.arange(20000) < 9000, 340 + days % 25, days))) == []


def test_a_tiny_difference_is_no_finding_however_sure():
    parts = np.tile(np.arange(20), 5000)
    assert (
        told(trends_of(np.append(parts, np.arange(1500) % 4), groups=[*np.arange(100000) // 50000, *[0] * 1500])) == []
    )


def test_a_few_days_of_a_period_are_not_a_change():
    """Topic 0 is the business of Mondays, and the last week has only its Monday."""
    days = np.repeat(np.arange(5, 5 + 12 * 7 + 1), 200)
    parts = np.where((days % 7 == 5) & (np.arange(len(days)) % 2 == 0), 0, steady(len(days))[0])
    trends = trends_of(parts, days)
    assert (trends.timeline.is_partial.tolist(), told(trends)) == ([False] * 12 + [True], [])


def test_copies_of_a_message_are_no_peak_but_an_outage_is():
    parts, days, _ = steady()
    parts[:2000] = parts[:2000].clip(max=18)
    assert told(trends_of(np.append(parts, [19] * 20), np.append(days, [160] * 20))) == []
    assert ("peak", 4, 19, "2025-06", "2025-06") in told(
        trends_of(np.append(parts, [19] * 120), np.append(days, [160] * 120))
    )


def test_rows_that_were_exported_thrice_seldom_give_a_finding():
    tripled = (
        (np.tile(parts, 3), np.tile(days, 3)) for parts, days, _ in (steady(1000, seed=seed) for seed in range(40))
    )
    assert sum(bool(trends_of(*one).findings) for one in tripled) <= 2


def test_one_difference_gives_one_finding():
    parts, days, rng = steady(6000)
    groups = days % 4
    assert told(trends_of(np.append(parts, rng.integers(4, size=500)), groups=[*groups, *[2] * 500])) == [
        ("more", 0, None, "2", "")
    ]
    kept = (groups != 3) | (parts >= 4)
    assert told(trends_of(parts[kept], groups=groups[kept])) == [("less", 0, None, "3", "")]
