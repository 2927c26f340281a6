"""Each comparison method on a few points whose results were worked out beforehand."""

import numpy as np
import pytest
from scipy import sparse

import peakmeans as pm
from local_core.data.vocabulary import Features
from local_core.methods.baselines import density, gw_knn, kmeans
from local_core.methods.baselines.density import Pairs
from local_core.methods.baselines.euclidean import (
    Cloud,
    KeywordSum,
    Projection,
    number_by_first_member,
    squared_distances,
)
from local_core.methods.baselines.gk_means import KernelMeans, automatic_epochs
from local_core.methods.baselines.kmeans import best_kmeans
from local_core.methods.baselines.lsa_dp import Paths, Regression
from peakmeans.evaluation import scoring

LINE = np.array([0.0, 1, 2, 4, 10, 11, 13])[:, None]
AS_LISTED = Cloud(Features(None, LINE), Projection(None), Pairs(LINE))
"""Ties go by position here, and by the rows' hashes in an estimator."""
HALVES = [0, 0, 0, 0, 1, 1, 1]
FAN = np.array([(1.0, 0), (24, 7), (4, 3), (20, 21), (7, 24), (0, 1), (5, 12)])


def near(expected):
    return pytest.approx(np.array(expected), abs=1e-6)


def partition(labels):
    return number_by_first_member(labels).tolist()


def test_median_distance():
    assert Pairs(LINE).median() == 7
    assert Pairs(np.ones((3, 2))).median() == 1


def test_shares_are_decimal():
    assert density.share_of(0.07, 100) == 7


def test_kmeans():
    found = best_kmeans(LINE, [np.array([0, 1])])
    assert (found.labels.tolist(), found.n_iter) == (HALVES, 4)
    assert [*found.centres.ravel(), found.sse] == near([1.75, 11.333333, 13.416667])


@pytest.mark.parametrize(
    ("estimator", "labels", "first_centre", "objective"),
    [
        (pm.MCSKM, HALVES, (0.906757, 0.421654), 6.737112),
        (pm.SphericalKMeans, [0, 0, 0, 1, 1, 1, 1], (0.952744, 0.303774), 6.749952),
    ],
)
def test_spherical_methods(monkeypatch, estimator, labels, first_centre, objective):
    def rows_1_and_4(points, *_):
        return [squared_distances(points, FAN[[1, 4]] / 25).argmin(axis=0)]

    monkeypatch.setattr(kmeans, "random_starts", rows_1_and_4)
    model = estimator(2).fit(FAN)
    assert (partition(model.labels_), model.n_iter_) == (labels, 2)
    assert model.model_.rules[0].classifier.centres == near([first_centre, (0.351480, 0.936196)])
    assert model.details_["objective"] == near(objective)


@pytest.mark.parametrize(
    ("gaussian", "rho", "delta", "centres"),
    [
        (False, [1, 2, 1, 0, 1, 1, 0], [1, 12, 1, 2, 8, 1, 2], [1, 4]),
        (True, [1.164996, 1.663001, 1.51456, 0.491723, 0.884324, 1.146685, 0.473279], [1, 12, 1, 2, 1, 9, 2], [1, 5]),
    ],
)
def test_cfsfdp(gaussian, rho, delta, centres):
    pairs = Pairs(LINE)
    assert density.cutoff_distance(pairs, 0.25) == 2
    found = density.kernel_density(pairs, 2, "gaussian" if gaussian else "cutoff")
    tree = density.PeakTree.grow(pairs, density.logarithm(found))
    assert found == near(rho)
    assert (tree.separation.tolist(), tree.best_centres(2).tolist()) == (delta, centres)
    assert tree.labels(np.array(centres)).tolist() == HALVES
    model = pm.CFSFDP(2, p=0.25, kernel="gaussian" if gaussian else "cutoff", halo=True).fit(LINE)
    assert model.labels_.tolist() == HALVES


def test_dpk_means():
    fit = pm.DPKMeans(2, p=0.25).fit_cloud(AS_LISTED)
    assert (fit.peaks.chosen.tolist(), fit.n_iter) == ([1, 4], 2)
    assert fit.classifier.classify(AS_LISTED.sample).labels.tolist() == HALVES
    assert fit.details == {"cutoff": 2, "sse": pytest.approx(13.416667)}


def test_dpc_knn():
    fit = pm.DPCKNN(2, p=0.25).fit_cloud(AS_LISTED)
    assert -np.log(fit.peaks.density) == near([2.5, 1, 2.5, 6.5, 5, 2.5, 6.5])
    assert (fit.peaks.separation.tolist(), fit.peaks.chosen.tolist()) == ([1, 12, 1, 2, 1, 9, 2], [1, 5])
    assert fit.classifier.classify(AS_LISTED.sample).labels.tolist() == HALVES


@pytest.mark.parametrize(
    ("eps", "min_pts", "labels"), [(1.5, 2, [0, 0, 0, -1, 1, 1, -1]), (1, 3, [0, 0, 0, -1, -1, -1, -1])]
)
def test_dbscan(eps, min_pts, labels):
    assert pm.DBSCAN(eps=eps, min_pts=min_pts).fit(LINE).labels_.tolist() == labels


def test_lsa_dp():
    paths = Paths(Pairs(LINE), alpha=3, n_neighbours=15)
    assert paths.starting_at(0) == near([0, 0.535063, 1.070126, 2.426544, 14.511048, 15.046111, 16.402529])
    sparseness = paths.mean_to_nearest(2)
    tree = paths.peak_tree(-sparseness / sparseness.mean())
    assert np.exp(tree.log_density) == near([0.475016, 0.608796, 0.475016, 0.221748, 0.324552, 0.415956, 0.221748])
    assert tree.separation == near([0.535063, 15.867466, 0.535063, 1.356418, 0.535063, 13.975985, 1.356418])
    assert tree.best_centres(2).tolist() == [1, 5]
    assert pm.LSADP(2).fit(LINE).labels_.tolist() == HALVES


def test_lsa_dp_regression():
    separation = np.ones(30)
    separation[[0, 27, 29]] = 3, 10, 10
    line = Regression.fit(np.arange(1.0, 31), separation)
    found = [line.intercept, line.slope, line.variance, line.residuals[27], line.lower_bounds[27]]
    assert found == near([0.190805, 0.095217, 4.561733, 7.143122, 3.895066])
    assert np.flatnonzero(line.stands_out(line.variance**0.5)).tolist() == [27, 29]
    assert not line.stands_out(line.variance).any()
    assert Regression.fit(np.full(30, 0.1), separation).slope == 0


def test_gk_means_update():
    points = np.array([[0.0], [1], [2], [6]])
    centres, errors = KernelMeans(sigma=2, seed=0).update(points, np.array([[1.0]]), np.zeros(4, int))
    assert [centres.item(), errors.item()] == near([1.078209, 2.382139])


@pytest.mark.parametrize("seed", range(10))
def test_gk_means(seed):
    points = np.array([0.0, 1, 10, 11, 30, 32])[:, None]
    assert Pairs(points).median() == 19
    assert KernelMeans(19, seed).fit(points, 1).centres.item() == pytest.approx(12.2849, abs=1e-3)
    found = KernelMeans(19, seed).fit(points, 3)
    assert found.labels.tolist() == [0, 0, 2, 2, 1, 1]
    assert found.centres.ravel() == pytest.approx([0.5, 31, 10.5], abs=1e-4)


def test_a_document_is_the_sum_of_its_weightiest_terms():
    embedding = KeywordSum(np.eye(4), np.array([1.0, 3, 1, 1]), precedence=np.array([3, 2, 1, 0]), n_words=2)
    counts = sparse.csr_array([[1, 1, 1, 0], [5, 1, 0, 4], [0, 0, 7, 0]])
    assert embedding.sums(counts).tolist() == [[0, 1, 1, 0], [1, 0, 0, 1], [0, 0, 1, 0]]


def test_larger_corpora_get_fewer_epochs():
    assert [automatic_epochs(words) for words in (100, 1_000_000, 10**9)] == [50, 16, 5]


def test_gw_knn():
    search, start = gw_knn.Reorganiser(Pairs(LINE), scale=7, min_size=3, lam=2), np.array([0, 0, 0, 1, 1, 1, 1])
    weights = gw_knn.gaussian_weights(search.spreads(start), 7) * (np.arange(7) != 3)
    means, scores = gw_knn.tally(abs(LINE.T - 4), weights[None], np.array([0, 3]))
    assert [*means[0], *scores[0]] == near([3, 7.268629, 1.989848, 0])
    assert gw_knn.separation(LINE[:4], LINE[4:]) == near(3.515221)
    labels, n_rounds = search.run(start, 10)
    assert (labels.tolist(), n_rounds) == (HALVES, 2)


@pytest.mark.parametrize("k0", [1, 3, 12])
def test_gw_knn_splits_and_merges_to_the_same_clusters(k0):
    truth = np.repeat(np.arange(3), 60)
    points = np.array([(0, 0), (10, 0), (40, 9)])[truth] + np.random.default_rng(0).normal(size=(180, 2))
    assert partition(pm.GWKNN(k0=k0, min_size=25).fit(points).labels_) == truth.tolist()


def test_metrics():
    found = scoring.evaluate([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2])
    assert list(found.overall.values()) == near([0.242424, 0.515804, 0.298792, 0.666667, 0.8])
    assert found.classes[1] == scoring.ClassScore("1", 3, 2, 1, pytest.approx(2 / 3), 0.8)
    assert found.confusion.tolist() == [[2, 1, 0], [0, 1, 2]]
