"""The numbers behind the charts of density peaks and of the choice of k."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from local_core.methods.base import TopicChoice
from local_core.methods.peaks import DecisionGraph

_BEST_POINTS = 500
_OTHER_POINTS = 2500
_SHORTEST_CURVE = 30


def rounded(values: ArrayLike) -> list[float]:
    """Four significant digits, which is more than a chart can show."""
    return [float(f"{value:.4g}") for value in np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0).tolist()]


def peak_evidence(graph: DecisionGraph) -> dict[str, Any]:
    """The decision graph with the peaks first, thinned to the best points and an even draw of the rest."""
    n_points, n_peaks = len(graph.zeta), len(graph.chosen)
    by_zeta = np.argsort(-graph.zeta, kind="stable")
    is_peak = np.isin(by_zeta, graph.chosen)
    others = by_zeta[~is_peak]
    step = max(1, -(-(len(others) - _BEST_POINTS) // _OTHER_POINTS))
    kept = np.concatenate([graph.chosen, others[:_BEST_POINTS], others[_BEST_POINTS::step]])
    ranks = np.flatnonzero(is_peak | (np.arange(n_points) < max(_SHORTEST_CURVE, 3 * n_peaks)))
    return {
        "total": n_points,
        "chosen": n_peaks,
        "density": rounded(graph.density[kept]),
        "separation": rounded(graph.separation[kept]),
        "ranks": (ranks + 1).tolist(),
        "zeta": rounded(graph.zeta[by_zeta[ranks]]),
        "isPeak": is_peak[ranks].tolist(),
    }


def choice_evidence(choice: TopicChoice) -> dict[str, Any]:
    return {
        "ks": [int(k) for k in choice.ks],
        "scores": rounded(choice.scores),
        "runnersUp": [int(k) for k in choice.runners_up],
        "clarity": round(float(choice.clarity), 2),
        "hasTopics": bool(choice.has_topics),
    }
