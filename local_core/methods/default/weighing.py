"""Fit how much the vectors count beside the terms."""

import numpy as np

from local_core.data.features import Features
from local_core.methods.default.constants import (
    LEAST_WEIGHT,
    SLIGHT_INFORMATION,
    WEIGHING_ROWS,
    WEIGHING_TOPICS,
    WEIGHT_POWER,
)
from local_core.methods.default.mixture import Sample, one_hot
from local_core.methods.default.starts import coordinates, peak_start


def vector_weight(features: Features) -> float:
    """Up to 1, if the vectors' clusters foretell the terms as well as the terms' own do, or are very tight.

    So an encoder that does not know the documents' language or trade has little say.
    """
    if features.counts is None or features.vectors is None:
        return 1.0
    documents = Sample(features[:WEIGHING_ROWS], 1)
    k = int(np.clip(len(documents.features) // 30, 2, WEIGHING_TOPICS))

    def gains(points: np.ndarray) -> list[float]:
        """What clusters of these points say about the terms, and the share of the vectors' variance they explain."""
        mixture = documents.refine(one_hot(peak_start([points], k, k)[0]), sweeps=0)
        views = zip(documents.views, mixture.sums, strict=True)
        return [max(float(view.gains(sums, mixture.shares).sum()), 0) for view, sums in views]

    (by_terms, _), (by_vectors, tightness) = map(gains, coordinates(documents, k))
    foretold = (by_vectors + SLIGHT_INFORMATION) / (by_terms + SLIGHT_INFORMATION)
    return float(np.clip(max(foretold, tightness) ** WEIGHT_POWER, LEAST_WEIGHT, 1))
