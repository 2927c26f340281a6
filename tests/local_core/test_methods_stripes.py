"""The passes in stripes against whole tables, on points that are full of ties and copies."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN

import peakmeans as pm
from local_core.engine.machine import Machine
from local_core.methods.baselines import density
from local_core.methods.baselines.density import Pairs
from local_core.methods.baselines.euclidean import number_by_first_member
from local_core.methods.baselines.lsa_dp import Paths
from local_core.methods.peaks import cutoff_rank, rank_by_density


@pytest.fixture(autouse=True)
def small_stripes(monkeypatch):
    monkeypatch.setattr(density, "_STRIPE_CELLS", 1)
    monkeypatch.setattr(density, "_MOST_SORTED", 200)


def grid_points(seed, side=12):
    return np.random.default_rng(seed).integers(side, size=(300, 2)).astype(float)


def widened(points):
    return np.hstack([points, np.zeros((len(points), 40))])


@pytest.mark.parametrize("form", [np.asarray, widened, sparse.csr_array])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.5, 0.99999])
def test_density_peaks(form, share):
    points = grid_points(0)
    table, found = cdist(points, points), Pairs(form(points), Machine(2))
    distances = np.sort(pdist(points))
    cutoff = distances[cutoff_rank(share, 300) - 1] or distances[distances > 0][0]
    assert density.cutoff_distance(found, share) == cutoff
    assert density.kernel_density(found, cutoff, "gaussian") == pytest.approx(
        np.exp(-((table / cutoff) ** 2)).sum(1) - 1
    )
    rho = density.kernel_density(found, cutoff, "cutoff")
    assert rho.tolist() == ((table < cutoff).sum(axis=1) - 1).tolist()

    tree, order = density.PeakTree.grow(found, density.logarithm(rho)), np.argsort(-rho, kind="stable")
    centres = tree.best_centres(4)
    labels = dict(zip(centres, range(4), strict=True))
    for place, point in enumerate(order[1:], 1):
        parent = order[table[point, order[:place]].argmin()]
        assert (tree.parents[point], tree.separation[point]) == (parent, table[point, parent])
        labels.setdefault(point, labels[parent])
    labels = np.array([labels[point] for point in range(300)])
    assert tree.labels(centres).tolist() == labels.tolist()
    borders = np.where((table <= cutoff) & (labels[:, None] != labels), (rho[:, None] + rho) / 2, 0).max(axis=1)
    halo = rho < np.array([borders[labels == label].max() for label in labels])
    assert density.in_halo(found, rho, labels, cutoff).tolist() == halo.tolist()


def test_cutoff_among_distinct_distances():
    points = np.random.default_rng(1).normal(size=(400, 3))
    assert density.cutoff_distance(Pairs(points), 0.1) == np.sort(pdist(points))[cutoff_rank(0.1, 400) - 1]


def test_wide_copies_are_at_no_distance():
    points = np.tile(1e6 + np.random.default_rng(2).normal(size=(50, 100)), (2, 1))
    table = Pairs(points).between(slice(None))
    assert not table.diagonal(50).any()
    assert table == pytest.approx(cdist(points, points))


@pytest.mark.parametrize(("eps", "min_pts"), [(1, 2), (1.5, 4), (2, 6), (100, 3)])
def test_dbscan_is_the_standard_one(eps, min_pts):
    points = grid_points(3, side=35)
    ours, theirs = pm.DBSCAN(eps=eps, min_pts=min_pts).fit(points), DBSCAN(eps=eps, min_samples=min_pts).fit(points)
    cores = theirs.core_sample_indices_
    assert np.array_equal(ours.labels_ < 0, theirs.labels_ < 0)
    assert np.array_equal(*(number_by_first_member(model.labels_[cores]) for model in (ours, theirs)))
    is_near_own_core = (cdist(points, points[cores]) <= eps) & (ours.labels_[:, None] == ours.labels_[cores])
    assert np.array_equal(is_near_own_core.any(axis=1), ours.labels_ >= 0)


@pytest.mark.parametrize("seed", range(3))
def test_bounded_searches_find_what_whole_ones_do(seed):
    points = grid_points(seed, side=25)
    points[:100] += 200
    paths = Paths(Pairs(points), alpha=3, n_neighbours=3)
    table = paths.starting_at(np.arange(300))
    assert np.isfinite(table).all()
    sparseness = paths.mean_to_nearest(15)
    assert sparseness == pytest.approx(np.sort(table)[:, 1:16].mean(axis=1))
    ranks = rank_by_density(-sparseness)
    expected = np.where(ranks < ranks[:, None], table, np.inf).min(axis=1)
    expected[ranks == 0] = table[ranks == 0].max()
    assert paths.peak_tree(-sparseness).separation == pytest.approx(expected, abs=1e-9)
