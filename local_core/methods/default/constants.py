"""Every fixed number of the fit. Those that a prediction needs are fields of `TopicOdds`, and are saved with it."""

import numpy as np

# The vocabulary and the rounds

MAX_TERMS = 20_000
"""The vocabulary keeps this many of the commonest terms."""
MIN_DOCUMENTS = 2
"""A term must occur in this many distinct documents."""
LARGE_SAMPLE = 20_000
"""One round over all documents is enough after this many. A smaller sample gains from a second."""

# Coordinates

POWER_STEPS = 3
SPARE_AXES = 8

# Density peaks

PEAK_ROWS = 1000
MEANS_ROWS = 6000
MEANS_PASSES = 6
BLOCK = 250

# Sweeps

FOLDS = 12
VIEW_WEIGHTS = (5, 1)
"""Terms judge a partition better than the vectors beside them."""

# Terms

SHARPNESS = 20.0
"""Turns a document's mean log lift into log odds while fitting."""
BACKGROUND = 0.2
"""The share of background words in a topic, against 1 for its own."""
PRIOR_OCCURRENCES = 3.0
"""Each term starts with this many occurrences that favour no topic, so that a rare one says little."""
EMPHASIS = 0.7
"""The power of its information by which a term is weighted."""
COMMONNESS = 0.3
"""In comparing partitions, the power of its frequency by which a term is weighted: broad topics share common words."""
LIKENESS = 0.8
"""In comparing topics, the power of its frequency by which a term's squared excess is divided."""

# Vectors

AXES = 256
BREADTH = 1.0
"""In comparing partitions, the power of its variance by which an axis is weighted: broad topics differ on the first."""
RIDGE = 0.5
"""The scatter within topics gains this share of its mean variance in every direction."""
SHARPNESS_ALONE = 4.0
"""Vectors alone are assigned almost outright, as in k-means."""
SHARPNESS_BESIDE_TERMS = 0.8

# The search for k topics

STARTS = ((2, 3), (1, 2), (3, 3), (1.5, 4), (3, 2), (1, 3))
"""The dimensions and the number of fine topics of each start, as multiples of k."""
MOST_DIMENSIONS = 200
WORK = 200_000_000
"""The starts, times k, times the entries of the counts, stay under this."""
EVENNESS = (0, 0.1, 0.3, 0.6)
"""Each gives one tree of the fine topics: 0 suits a few huge topics beside tiny ones, and 0.6 equal sizes."""
MOVES = 8
FINE_SWEEPS = 3
COARSE_SWEEPS = 3
SEARCH_SWEEPS = FINE_SWEEPS + COARSE_SWEEPS
ENTROPY_POWER = 0.72
"""Below 1, splitting a large topic can pay; above 0, it must add information in proportion."""
BALANCE_BONUS = 0.05
"""Topics of nearly equal size win against others that are this much better."""

# The finish

SEARCH_ENTRIES = 1_000_000
"""The search reads only about this many entries of the counts."""
ROWS_PER_TOPIC = 100
FINALISTS = 2
FINAL_SWEEPS = 4

# The frozen model

LEAST_FIT = 0.25
"""A document is unfamiliar if it fits less than this share as well as the median one."""

# Choosing k

SURVEY_DIMENSIONS = 60
NARROW, MIDDLE, WIDE, WIDEST = (6, 12), (20, 40), (SURVEY_DIMENSIONS, 150), (MOST_DIMENSIONS, 600)
"""The dimensions and the number of fine topics of each survey. The widest is made only if the knee lies beyond."""
GRID = np.unique([*range(2, 13), *np.geomspace(12.5, 400, 31).round()]).astype(int).tolist()
CHORD = 1.06
"""The curve is measured from its chord, made this much steeper."""
TOPIC_COST = 0.5
"""Each topic costs as much information as this many documents hold, which matters only in a small corpus."""
SHORTLIST = 6
"""This many of the best cuts are refined and scored again."""
TIE = 0.003
CLEAR_LEAD = 0.05
ABOVE_CHANCE = 1.15
"""There are topics if they give this many times the information that they give in shuffled documents."""
