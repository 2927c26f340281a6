"""Made-up messages with boilerplate."""

import random

from tests.helpers import TOPICS

ENGLISH = [
    "Sent from my Pebble",
    "This note is private and meant for its addressee alone. If it is not for you, destroy it and tell us.",
    "Best wishes, {name}, Front Desk, Gull Rock Ferries Ltd, phone {number}",
    "Case {number} was opened by {name} on {day} March 2031 through the help page.",
]
CHINESE = [
    "来自青竹手机客户端",
    "本条留言仅代表作者个人看法，与本站立场无关，转载请注明来源。",
    "工单编号{number}，由客服{han_name}于2031年3月{day}日受理，请耐心等待答复。",
]
EXTRA = [
    words.split()
    for words in (
        "parcel courier delivery doorstep tracking depot driver address package warehouse label van",
        "早餐 房间 前台 酒店 空调 浴室 床单 电梯 毛巾 退房 窗户 押金",
    )
]


def messages(n_documents, chinese=False, seed=0):
    """Short texts on three topics in one language, and their topics."""
    rng = random.Random(seed)
    topics = [*TOPICS[2:], EXTRA[1]] if chinese else [*TOPICS[:2], EXTRA[0]]
    labels = rng.choices(range(3), k=n_documents)
    return [("" if chinese else " ").join(rng.sample(topics[label], rng.randint(5, 8))) for label in labels], labels


def with_footers(texts, footers, share=0.6, layout="{text} {footer}", seed=0):
    rng = random.Random(seed)

    def footer():
        return rng.choice(footers).format(
            name=rng.choice(["Ines Varga", "Tom Abara", "Mei Holt", "Ravi Stone"]),
            han_name=rng.choice(["周敏", "何志远", "林一帆"]),
            number=rng.randrange(10**6),
            day=rng.randint(1, 28),
        )

    return [layout.format(text=text, footer=footer()) if rng.random() < share else text for text in texts]
