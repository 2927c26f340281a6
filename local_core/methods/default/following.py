"""Let documents follow one that the user has moved, as far as they are like it."""

import numpy as np

from local_core.arrays.rows import unit_rows
from local_core.methods.default.constants import MOST_DIMENSIONS, PULL
from local_core.methods.default.lessons import NEVER
from local_core.methods.default.mixture import Sample
from local_core.methods.default.resemblance import Resemblance
from local_core.methods.default.starts import coordinates

_FEWEST_DIMENSIONS = 60
_USUAL = 0.75
_FEW_DOCUMENTS, _CLEARLY_ALIKE = 10, 0.3


def pulls(documents: Sample, log_odds: np.ndarray, labels: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Documents by clusters: log odds that draw each after the `moved` rows, whose `labels` are the new ones."""
    features = documents.features
    k, sources = log_odds.shape[1], log_odds.copy()
    sources[moved, labels[moved]] = -np.inf
    views = coordinates(documents, min(max(3 * k, _FEWEST_DIMENSIONS), MOST_DIMENSIONS))
    points = unit_rows(
        np.hstack([unit_rows(view) * say**0.5 for view, say in zip(views, documents.weights, strict=True)])
    )
    resemblance, found = Resemblance(features, documents.weight), np.zeros(log_odds.shape, np.float32)
    for row, cluster in zip(moved, labels[moved], strict=True):
        # Shared words alone are often chance, and so are near coordinates alone.
        alike = (
            resemblance.to(features[row : row + 1])[:, 0].clip(min=0) ** 0.5 * (points @ points[row]).clip(min=0) ** 1.5
        )
        # One move must not carry off a whole topic, however uniform that is.
        usual = np.quantile(alike[(labels == sources[row].argmax()) | (np.arange(len(labels)) == row)], _USUAL)
        np.maximum(found[:, cluster], (alike - usual) / max(1 - usual, 0.1), out=found[:, cluster])
    # A topic with hardly any documents would be defined by the moved one, and draw all that share its commonest word.
    is_barred = (np.bincount(labels, minlength=k) < _FEW_DOCUMENTS) & found.any(axis=0) & (found < _CLEARLY_ALIKE)
    is_barred[np.arange(len(labels)), labels] = False
    usual_lead = np.median(np.ptp(np.sort(log_odds, axis=1)[:, -2:], axis=1))
    return found * np.float32(PULL * usual_lead) + NEVER * is_barred
