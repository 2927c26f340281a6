"""Every fixed number of the fit. Those that a prediction needs are fields of `TopicOdds`, and are saved with it."""

import numpy as np

# The vocabulary and the rounds

MAX_TERMS = 20_000
"""The vocabulary keeps this many of the commonest terms."""
MIN_DOCUMENTS = 2
"""A term must occur in this many distinct documents."""
LARGE_SAMPLE = 20_000
"""One round over all documents is enough after this many. A smaller sample gains from a second."""
LEAST_SIZES = (2, 10)
"""The default of `min_topic_size` is a fifth of the square root of the number of documents, within these bounds."""

# Coordinates

POWER_STEPS = 3
SPARE_AXES = 8

# Density peaks

PEAK_ROWS = 1000
MEANS_ROWS = 6000
MEANS_PASSES = 8
BLOCK = 250

# Sweeps

FOLDS = 12

# Terms

SHARPNESS = 5.0
"""Turns a document's mean log lift into log odds, if documents have one term each."""
LENGTH_POWER = 0.25
"""Sharpness grows with this power of the mean number of terms: the mean lift of a long document is surer."""
LEAST_TRUST = 0.15
"""Sharpness is divided by the share of the lifts that the prior leaves, but by no less than this."""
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

AXES = 64
BREADTH = 1.0
"""In comparing partitions, the power of its variance by which an axis is weighted: broad topics differ on the first."""
RIDGE = 0.5
"""The scatter within topics gains this share of its mean variance in every direction."""
SHARPNESS_ALONE = 4.0
"""Vectors alone are assigned almost outright, as in k-means."""
SHARPNESS_BESIDE_TERMS = 0.8

# The weight of vectors beside terms

WEIGHING_ROWS = 3000
WEIGHING_TOPICS = (7, 20)
WEIGHING_SIZE = 30
"""The numbers of clusters that are tried, and their least mean size."""
SLIGHT_INFORMATION = 0.03
"""Terms that give much less than these nats are no judge of the vectors."""
WEIGHT_POWER = 3
LEAST_WEIGHT = 0.1
VECTORS_AS_JUDGE = 0.2
"""Vectors judge a partition less well than terms do, and favour too few topics."""

# The search for k topics

STARTS = ((2, 3), (1, 2), (3, 3), (1.5, 4), (3, 2), (1, 3))
"""The dimensions and the number of fine topics of each start, as multiples of k."""
MOST_DIMENSIONS = 200
WORK = 200_000_000
"""The starts, times k, times the entries of the counts, stay under this."""
EVENNESS = (0, 0.1, 0.3, 0.6)
"""Each gives one tree of the fine topics: 0 suits a few huge topics beside tiny ones, and 0.6 equal sizes."""
MOVES = 10
MOVE_ROUNDS = 4
"""Up to this many fine topics change their group, each the best of `MOVES` that are tried."""
VOTES = 2
VOTE_STEEPNESS = 250
"""With k given, a start's vote is weighted by e to the power of this times its merit."""
FINE_SWEEPS = 3
COARSE_SWEEPS = 3
ENTROPY_POWER = 0.72
"""Below 1, splitting a large topic can pay; above 0, it must add information in proportion."""
BALANCE_BONUS = 0.05
"""Topics of nearly equal size win against others that are this much better."""

# The finish

SEARCH_ENTRIES = 1_000_000
"""The search reads only about this many entries of the counts."""
ROWS_PER_TOPIC = 100
FINAL_SWEEPS = 3

# The frozen model

LEAST_FIT = 0.25
MOST_UNFAMILIAR = 0.05
"""A document is unfamiliar if it fits less than a quarter as well as the median one, and worse than 95% of all."""
CALIBRATION_ROWS = 2000

# Guides and corrections

GUIDE_WEIGHT = 25
"""The rows of a guided topic count as this many documents together, or else as one each."""
GUIDE_SWEEPS = 8
RIDGE_PENALTY, ANCHOR_SAY, RIDGE_STEPS, OWN_SAY = 5, 10, 12, 0.15
"""For the last step, a regression on the memberships; and the weight of those beside its answer."""
START_EXAMPLES = 2000
"""The first guess is solved for at most so many rows of a guide."""
TRUST = 2.0
"""A standard deviation of that guess is worth these log odds."""
STAYING = 2.5
"""A document leaves a found topic for a guided one at first only if the guess stands out by so many deviations."""
WITNESSES = 20
"""The documents nearest to a guided topic's rows show where it lies, and how broad it is."""
NARROW = 2.5
"""It is only a corner of a found topic if they are so many times as alike as that topic's documents."""
CLAIM = 0.3
"""A broad one takes the place of each found topic that holds this share of them."""
SLIGHT_CLAIM, KINSHIP = 0.15, 0.03
"""Or that holds the first share, and has the second correlation with it."""
REACH = 25
"""A guided topic has strayed if fewer than one in so many of its documents have anything in common with its rows."""
MOVE_WEIGHT = 2
MOVE_SWEEPS = 4
PULL = 1.5
"""A copy of a moved document leans to its new topic by this many times the usual lead of a best topic."""

# New topics

CANDIDATES = (1, 3)
"""A batch is divided into this many times the number of topics, to look for new ones."""
MOST_CANDIDATES = 300
CANDIDATE_SWEEPS = 4
SUSPECT_RATE, SUSPECT_CHANCE = 0.5, 0.01
"""A candidate is looked into if the earlier documents join it at less than this share of the batch's rate."""
SAME_NEWS = 0.05
"""Suspects are one thing if their correlation is higher."""
SAME_AS_OLD = 0.27
"""And one is an old topic or subtopic that has grown, if their correlation, times its share there, is higher."""
GROWTH_SWEEPS = 6
CORE = 0.6
"""It is judged by the share of its documents that fit it best, since any topic has look-alikes at its edge."""
NEW_RATE, MOST_OLD = 0.15, 0.5
"""There the earlier documents must have at most this share of the batch's rate, and be at most this share as many."""
GROWN_RATE, FALSE_ALARMS = 2 / 3, 0.01
"""And something that they had at the first share of the rate would look as new only so often."""
CHOSEN_FOR_FREE = 3
"""So many documents are no evidence, since the search picks those that happen to share rare words."""
MOST_ODDS = 3
"""The earlier documents count as at most so many times the batch, since one writer's letters are no separate draws."""
RECENT_SHARE = 0.15
"""The latest small batches are judged together, up to this share of all documents, so that a trickle is found too."""
FEWEST_NEW = 6
FEWEST_FOR_A_TOPIC, NOTABLE_SHARE = 12, 0.1
"""A new topic needs so many documents, or this share of the batch. With fewer it can be a subtopic."""
AT_HOME, CORNER = 0.7, 0.3
"""It is also a subtopic if an old topic would have had most of it, and it has less than this share of the mean size."""
UPDATE_SWEEPS = 2

# Choosing k

SURVEYS = ((60, 150), (45, 75), (20, 60), (30, 50), (12, 40), (20, 30), (10, 20), (6, 12))
"""The dimensions and the number of fine topics of each start. The slowest come first, so that threads end together."""
WIDE_SURVEYS = ((MOST_DIMENSIONS, 600), (MOST_DIMENSIONS, 400))
CHANCE_AGREEMENT = 0.5
GRID = [*range(2, 15), 16, 18, 20, 22, 25, *np.geomspace(28, 400, 24).round().astype(int).tolist()]
CHORD = 1.04
"""The curve is measured from its chord, made this much steeper."""
TOPIC_COST = 0.2
"""Each topic costs as much information as this many documents hold, which matters only in a small corpus."""
AGREEMENT = 0.2
"""Full agreement among the starts is worth this share of the greatest information."""
AGREEMENT_ROWS = 2000
USABLE_NUMBERS = (5, 25)
FEW_COST = 0.45
"""Too few topics cost this share of the information that they miss, times the squared log of how many times too few."""
MANY_COST = 0.06
CRUMB = 0.1
"""A topic is given up if it has less than this share of the mean size."""
TIE = 0.01
"""A number whose score is this much lower has 1/e of the say."""
CLEAR_LEAD = 0.05

# Telling topics from noise

CHANCE_ROWS = (150, 1000)
"""The test is made on so many rows, and on more if they show nothing."""
SHUFFLES = 16
CHANCE_DEVIATIONS = 4
SURE_DEVIATIONS = 20
"""So far above chance, even a small margin shows topics. Random words have reached 15."""
CHANCE_CHARACTERS = 400
SWAP_ROUNDS = 3
PHRASES_ABOVE_CHANCE = 1.2
TEXTS_ABOVE_CHANCE = 1.3
"""Even random words of a text come together a little, as the parts of a compound do."""
COUNTS_ABOVE_CHANCE = 1.03
VECTORS_ABOVE_CHANCE = 1.15

# Subtopics

SUBTOPICS_PER_ROOT = 1.5
"""There are about this many subtopics, times the square root of the number of documents."""
SMALL_SUBTOPIC = 6
"""But their mean size is at least this."""
LOOK_ALIKE = 0.3
"""Subtopics of one topic are joined if their correlation is higher."""
SUBTOPIC_TERMS = 4000
SUBTOPIC_STARTS = 3
SUBTOPIC_FOLDS = 8
SUBTOPIC_ENTRIES = 600_000
SUBTOPIC_ROWS = 30
"""The searches read about this many entries of the counts in all, but at least this many rows for each subtopic."""
