"""The table of topics, for `clusters.csv` and for the terminal."""

import sys
from typing import Any

from local_core.model.keywords import cohesion, keywords, profiles_of, typical_documents
from local_core.model.model import Model
from local_core.model.summary import Showcase


def topic_rows(model: Model, showcase: Showcase | None = None) -> list[dict[str, Any]]:
    profiles = profiles_of(model)
    described = zip(profiles.sizes.tolist(), keywords(model), cohesion(profiles).tolist(), model.names, strict=True)
    rows = [
        {"cluster": cluster, "size": size, "keywords": ", ".join(words), "cohesion": tightness, "name": name}
        for cluster, (size, words, tightness, name) in enumerate(described)
    ]
    if showcase is not None and showcase.documents:
        for row, best in zip(rows, typical_documents(profiles, showcase, 1), strict=True):
            typical = showcase.documents.take(best.tolist())
            row.update(typical_row="".join(typical.rows), typical="".join(typical.texts))
    return rows


def print_topics(rows: list[dict[str, Any]]) -> None:
    """One line for each topic. Keywords come last, so that wide characters cannot upset the columns."""
    total = max(sum(row["size"] for row in rows), 1)
    lines = [f"{'cluster':>7} {'size':>9} {'share':>6}  keywords"]
    for row in rows:
        name = f"[{row['name']}] " if row["name"] else ""
        lines.append(f"{row['cluster']:>7} {row['size']:>9,} {row['size'] / total:>6.1%}  {name}{row['keywords']}")
    sys.stdout.write("\n".join(lines) + "\n")
