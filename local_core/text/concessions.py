"""Praise that only softens a complaint: 味道不错，就是太慢, or "good food, but it never came".

It is not what its text is about, and as a keyword it would make a topic of complaints read as praise.
"""

import re

from local_core.text.negation import HAN_NEGATION

# fmt: off
PRAISE = frozenset([
    "不错", "好吃", "好喝", "美味", "可口", "很好", "挺好", "满意", "喜欢", "很快", "挺快", "棒", "很棒", "赞",
    "amazing", "awesome", "delicious", "excellent", "fine", "good", "great", "love", "loved", "lovely", "nice",
    "perfect", "tasty",
])
# fmt: on
_RESERVATION = re.compile(
    r"但|就是|可是|不过|只是|可惜|虽然|然而|有点|一般|失望|难吃|[慢差]|太(?![好棒赞快香])"
    r"|\b(?:but|however|although|though|except|unfortunately|too(?= \w)|not|never|slow|late|bad|poor)\b|n['’]t\b"
)


def has_reservation(text: str) -> bool:
    """The text is in lower case and Simplified characters."""
    return bool(_RESERVATION.search(text) or HAN_NEGATION.search(text))
