"""Choosing the number of topics, and the topic tree."""

import numpy as np
import pytest

from local_core.data.features import Features
from local_core.model.tree import cut_tree, likeness_order
from tests.local_core.test_topics import blobs, fitted, planted


@pytest.mark.parametrize("sizes", [[5] * 2, [200] * 2, [20] * 5, [300, 150, 80, 60], [40] * 20])
def test_the_planted_number_is_chosen(sizes):
    found = fitted(Features(planted(sizes, length=30)[0]), None)
    choice = found.choice
    assert choice.has_topics and choice.clarity > 0
    assert found.classifier.n_clusters == len(sizes) == choice.ks[np.argmax(choice.scores)]
    assert set(choice.runners_up) <= set(choice.ks) - {len(sizes)}


def test_the_survey_widens_for_very_many_topics():
    assert 130 <= fitted(Features(planted([12] * 160, on_topic=0.7)[0]), None).classifier.n_clusters <= 180


@pytest.mark.parametrize("k", [2, 4, 12])
def test_the_number_is_chosen_for_vectors(k):
    assert fitted(Features(None, blobs(np.arange(360) % k)), None).classifier.n_clusters == k


@pytest.mark.parametrize(
    "features",
    [
        Features(planted([100], length=60, on_topic=0)[0]),
        Features(planted([1000], length=8, on_topic=0)[0]),
        Features(planted([400])[0]),
        Features(None, np.random.default_rng(0).normal(size=(400, 20)) * np.arange(1, 21)),
    ],
    ids=["long noise", "short noise", "one topic", "one bell curve"],
)
def test_no_topics_is_reported(features):
    found = fitted(features, None)
    verdict = found.classifier.classify(features)
    assert not found.choice.has_topics and found.classifier.n_clusters == 1
    assert not verdict.labels.any() and not verdict.unfamiliar.any()


def test_nothing_is_chosen_when_k_is_given():
    assert fitted(Features(planted([10, 10])[0]), 2).choice is None


def test_evenness_decides_between_two_large_relatives_and_a_small_stranger():
    correlations, shares = np.array([[1, 0.5, 0.1], [0.5, 1, 0], [0.1, 0, 1]]), np.array([0.49, 0.49, 0.02])
    likeness = correlations * np.outer(shares, shares)
    assert cut_tree(likeness_order(likeness, shares, 0), 2).tolist() == [0, 0, 1]
    assert cut_tree(likeness_order(likeness, shares, 0.6), 2).tolist() == [0, 1, 0]
