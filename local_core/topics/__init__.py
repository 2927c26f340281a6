"""The default method: density peaks start a mixture of topics, which is then refined on terms and vectors."""

from local_core.topics.choice import TopicChoice
from local_core.topics.fit import SampleFit, fit_sample
from local_core.topics.merging import merge_order
from local_core.topics.model import TopicModel
from local_core.topics.rounds import tally, update

MAX_TERMS = 20_000
"""The vocabulary keeps this many of the commonest terms."""
MIN_DF = 2
"""A term must occur in this many distinct documents."""

__all__ = [
    "MAX_TERMS",
    "MIN_DF",
    "SampleFit",
    "TopicChoice",
    "TopicModel",
    "fit_sample",
    "merge_order",
    "tally",
    "update",
]
