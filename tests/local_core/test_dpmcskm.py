"""DPMCSKM stage by stage: against worked examples, and against the plain-loop reference."""

import numpy as np
import pytest
from scipy import sparse

from local_core.arrays import FIXED_POINT, inverse_document_frequency, tf_idf, unit_points
from local_core.engine.machine import Machine
from local_core.engine.stage import as_matrices
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.dpmcskm import mcskm, peak_stages
from local_core.methods.dpmcskm.mcskm import Round, SphericalCentres, UnitRows, comparer, run_mcskm, similarities
from local_core.methods.dpmcskm.peak_stages import Cutoff, find_peaks
from local_core.methods.peaks import bin_of_rank, cutoff_rank
from peakmeans import DPMCSKM
from tests import reference

EXAMPLE = np.array([(1, 0), (24, 7), (4, 3), (20, 21), (7, 24), (0, 1), (5, 12)])


def blocks(points, n_blocks=1, is_text=False):
    rows = unit_points(points)
    parts = np.array_split(np.arange(len(points)), n_blocks)
    return [UnitRows(ids.astype(np.uint64), rows[ids], is_text) for ids in parts]


def tied_points(seed):
    """Small integers, so that ties and duplicates abound."""
    rng = np.random.default_rng(seed)
    points = rng.integers(-1 if seed % 3 == 0 else 0, 3, (45, 7)) * (rng.random((45, 7)) < 0.45)
    points[30:] = points[rng.integers(0, 30, 15)]
    return points[points.any(axis=1)]


def wordy_rows(seed, n_rows):
    """Rows as wide as a vocabulary, with common and rare terms, and of very unequal lengths."""
    rng = np.random.default_rng(seed)
    shares = rng.random((n_rows, 1)) ** 2 * 30 / np.arange(10, 5010)
    return unit_points(rng.normal(1, 1, shares.shape) * (rng.random(shares.shape) < shares))


def assert_equals_reference(peaks, expected):
    assert peaks.cutoff == expected.cutoff
    assert peaks.graph.density.tolist() == expected.density
    assert peaks.graph.separation.tolist() == expected.separation
    assert peaks.graph.zeta.tolist() == expected.zeta
    assert peaks.graph.chosen.tolist() == expected.peaks


class Recording(Machine):
    def __init__(self):
        super().__init__()
        self.stages = {}

    def fold(self, name, stage, *data, **reference):
        self.stages[name] = stage
        return super().fold(name, stage, *data, **reference)


def test_worked_example_peaks():
    peaks = find_peaks(Machine(), blocks(EXAMPLE, 2), 2, 0.25)
    assert peaks.cutoff == 1002538785
    assert peaks.graph.density.tolist() == [2, 3, 3, 2, 3, 2, 2]
    assert peaks.graph.separation == pytest.approx([0.04, 0.72, 0.064, 0.013793, 0.2, 0.04, 0.006154], abs=1e-6)
    assert peaks.graph.zeta == pytest.approx([0, 1, 0.298413, 0, 1, 0, 0], abs=1e-6)
    assert peaks.graph.chosen.tolist() == [1, 4]


def test_worked_example_histograms():
    data = blocks(EXAMPLE, 2)
    assert cutoff_rank(0.25, 7) == 6
    assert bin_of_rank(Machine().fold("coarse", Cutoff(), data, data)["histogram"], 6) == (63363, 1)
    fine = as_matrices(Machine().fold("fine", Cutoff(63363, 1), data, data), 1)["fine"]
    assert bin_of_rank(fine[0], 1)[0] == 1825


def test_worked_example_rounds():
    start = SphericalCentres(unit_points(EXAMPLE[[1, 4]]).toarray(), mac=2, srl=0.1)
    first_split = as_matrices(Round(start).map(blocks(EXAMPLE, 2)[0]), 2)["sums"]
    assert first_split[0] / FIXED_POINT == pytest.approx([3.449655, 1.604138], abs=1e-6)
    assert first_split[1] / FIXED_POINT == pytest.approx([0.689655, 0.724138], abs=1e-6)
    rule, n_iter = run_mcskm(Machine(), blocks(EXAMPLE, 2), start, 100)
    verdict = rule.assign(unit_points(EXAMPLE))
    assert (n_iter, verdict.labels.tolist()) == (2, [0, 0, 0, 0, 1, 1, 1])
    assert verdict.other_clusters() == [[], [], [], [1], [], [], []]
    assert rule.centres == pytest.approx(np.array([[0.906757, 0.421654], [0.351480, 0.936196]]), abs=1e-6)


def test_centres_that_would_fuse_stay_apart():
    start = SphericalCentres(unit_points(EXAMPLE[:2]).toarray(), mac=2, srl=0.1)
    with pytest.warns(PeakMeansWarning, match="fused"):
        rule, n_iter = run_mcskm(Machine(), blocks(EXAMPLE[:2]), start, 100)
    assert (n_iter, rule.assign(unit_points(EXAMPLE[:2])).labels.tolist()) == (3, [0, 1])


def test_the_cutoff_rank_is_exact_in_decimal():
    assert 0.41 * 300 < 123
    assert cutoff_rank(0.41, 25) == 124


@pytest.mark.filterwarnings("ignore::local_core.errors.PeakMeansWarning")
@pytest.mark.parametrize("n_blocks", [1, 3, 7])
@pytest.mark.parametrize("seed", range(8))
def test_every_stage_equals_the_reference(seed, n_blocks):
    points, sigma, k = tied_points(seed), (0.06, 0.3, 0.9)[seed % 3], 2 + seed % 4
    rows = [reference.unit(row) for row in points.tolist()]
    expected = reference.density_peaks(rows, k, sigma)
    data = blocks(points, n_blocks)[::-1]
    peaks = find_peaks(Machine(), data, k, sigma)
    assert_equals_reference(peaks, expected)

    ending = reference.mcskm(rows, [rows[peak] for peak in expected.peaks], 2, 0.1)
    rule, n_iter = run_mcskm(Machine(), data, SphericalCentres(peaks.centres, 2, 0.1), 100)
    verdict = rule.assign(unit_points(points))
    assert n_iter == ending.n_iter
    assert [[first, *rest] for first, rest in zip(verdict.labels, verdict.other_clusters(), strict=True)] == (
        ending.memberships
    )
    assert rule.centres == pytest.approx(np.array(ending.centres), abs=1e-9)


@pytest.mark.parametrize("seed", range(9))
def test_the_shortcuts_equal_the_reference_whatever_the_sample(seed, monkeypatch):
    points, sigma, k = tied_points(seed), (0.06, 0.3, 0.9)[seed // 3], 2 + seed % 4
    expected = reference.density_peaks([reference.unit(row) for row in points.tolist()], k, sigma)
    for n_blocks, sample, n_close in ((1, points[:1], 32), (3, points, 1), (7, points[:9], 3)):
        monkeypatch.setattr(peak_stages, "_CLOSE_PAIRS_PER_ROW", n_close)
        peaks = find_peaks(Machine(), blocks(points, n_blocks, is_text=seed % 2 == 1)[::-1], k, sigma, *blocks(sample))
        assert_equals_reference(peaks, expected)


def test_the_shortcuts_spare_a_pass_and_most_separations():
    points = np.random.default_rng(0).normal(size=(400, 8))
    plain, good, misled = Recording(), Recording(), Recording()
    for engine, sample in ((plain, None), (good, *blocks(points)), (misled, *blocks(points[[0, 0]]))):
        find_peaks(engine, blocks(points, 3), 4, 0.06, sample)
    assert ["cutoff-fine" in engine.stages for engine in (plain, good, misled)] == [True, False, True]
    assert plain.stages["separation"].is_wanted.all()
    assert good.stages["separation"].is_wanted.mean() < 0.1


def test_copies_do_not_swell_the_list_of_close_pairs():
    data, engine = blocks(np.repeat(EXAMPLE, [300, 1, 1, 1, 1, 1, 1], axis=0), 2), Recording()
    find_peaks(engine, data, 2, 0.06, data[0])
    assert Machine().fold("density", engine.stages["density"], data, data).keys() == {block.key for block in data}


@pytest.mark.parametrize("products_at_once", [1, 500, 2**18])
def test_postings_give_the_similarities_of_a_sparse_product(products_at_once, monkeypatch):
    monkeypatch.setattr(mcskm, "_PRODUCTS_IN_CACHE", products_at_once)
    left, right = wordy_rows(0, 60), wordy_rows(1, 40)
    assert (np.diff(left.indptr) == 0).any()
    assert np.array_equal(comparer(UnitRows(np.arange(40), right, is_text=True))(left), similarities(left, right))
    assert np.array_equal(comparer(UnitRows(np.arange(60), left, is_text=True))(right).T, similarities(left, right))


def test_tf_idf():
    idf = inverse_document_frequency(np.array([1, 3]), 7)
    expected = np.array([(1 + np.log(2)) * (1 + np.log(4)), 1 + np.log(2)])
    assert tf_idf(sparse.csr_array([[2, 1]]), idf).toarray()[0] == pytest.approx(expected / np.hypot(*expected))


def test_one_row_is_one_cluster():
    assert DPMCSKM(1).fit([[3.0, 4.0]]).labels_.tolist() == [0]


def test_parallel_rows_count_as_one():
    with pytest.raises(InputError, match="only 2 distinct"):
        DPMCSKM(3).fit([[1, 0], [2, 0], [0, 1]])


def test_a_run_that_is_cut_short_warns():
    with pytest.warns(PeakMeansWarning, match="after 1 passes"):
        assert DPMCSKM(2, sigma=0.25, max_iter=1).fit(EXAMPLE).n_iter_ == 1
