"""Score clusters against known classes. Cluster -1 counts as one more cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

OVERALL = ("ari", "nmi", "ami", "accuracy", "f")


@dataclass
class ClassScore:
    """A class, and the cluster that gives it the best F."""

    label: str
    size: int
    cluster: int
    precision: float
    recall: float
    f: float


@dataclass
class Evaluation:
    overall: dict[str, float]
    """Accuracy is that of the best one-to-one matching, and F the mean over the classes."""
    classes: list[ClassScore]
    clusters: list[int]
    confusion: np.ndarray
    """Classes by clusters."""


def evaluate(truth: Sequence[object] | np.ndarray, labels: Sequence[int] | np.ndarray) -> Evaluation:
    names, classes = np.unique(np.asarray(truth, object), return_inverse=True)
    numbers, clusters = np.unique(labels, return_inverse=True)
    confusion = metrics.cluster.contingency_matrix(classes, clusters)
    class_sizes, cluster_sizes = confusion.sum(axis=1), confusion.sum(axis=0)
    f_scores = 2 * confusion / (class_sizes[:, None] + cluster_sizes)
    scores = []
    for row, best in enumerate(f_scores.argmax(axis=1)):
        overlap, size = confusion[row, best], int(class_sizes[row])
        shares = map(float, (overlap / cluster_sizes[best], overlap / size, f_scores[row, best]))
        scores.append(ClassScore(str(names[row]), size, int(numbers[best]), *shares))
    overall = (
        metrics.adjusted_rand_score(classes, clusters),
        metrics.normalized_mutual_info_score(classes, clusters),
        metrics.adjusted_mutual_info_score(classes, clusters),
        confusion[linear_sum_assignment(confusion, maximize=True)].sum() / len(classes),
        f_scores.max(axis=1).mean(),
    )
    return Evaluation(dict(zip(OVERALL, map(float, overall), strict=True)), scores, numbers.tolist(), confusion)
