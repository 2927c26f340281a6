"""Fit how much the vectors count beside the terms."""

import numpy as np

from local_core.data.features import Features
from local_core.methods.default.constants import (
    LEAST_WEIGHT,
    SLIGHT_INFORMATION,
    WEIGHING_ROWS,
    WEIGHING_SIZE,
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
    most = max(len(documents.features) // WEIGHING_SIZE, 2)
    points = coordinates(documents, min(max(WEIGHING_TOPICS), most))

    def gains(view_points: np.ndarray, k: int) -> list[float]:
        """What clusters of these points say about the terms, and the share of the vectors' variance they explain."""
        mixture = documents.refine(one_hot(peak_start([view_points], k, k)[0]), sweeps=0)
        views = zip(documents.views, mixture.sums, strict=True)
        return [max(float(view.gains(sums, mixture.shares).sum()), 0) for view, sums in views]

    def worth(k: int) -> float:
        (by_terms, _), (by_vectors, tightness) = (gains(view_points, k) for view_points in points)
        return max((by_vectors + SLIGHT_INFORMATION) / (by_terms + SLIGHT_INFORMATION), tightness)

    best = max(map(worth, {min(k, most) for k in WEIGHING_TOPICS}))
    return float(np.clip(best**WEIGHT_POWER, LEAST_WEIGHT, 1))
