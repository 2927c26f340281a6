"""The plot of a comparison. It shows only our own ASCII words, so it needs no font for Chinese."""

from collections.abc import Sequence
from pathlib import Path

from peakmeans.evaluation.comparison import Standing

_PANELS = {"ari": "ARI", "nmi": "NMI", "iterations": "Iterations", "seconds": "Seconds"}


def plot_comparison(path: Path, standings: Sequence[Standing]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 1.4 + 0.36 * len(standings)), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for panel, (measure, title) in zip(panels, _PANELS.items(), strict=True):
        means = [standing.mean(measure) for standing in standings]
        spreads = [standing.spread(measure) or 0 for standing in standings]
        bars = panel.barh([standing.method for standing in standings], means, xerr=spreads, color="#4c78a8")
        panel.bar_label(bars, fmt="%.0f" if measure == "iterations" else "%.2f", padding=3)
        panel.margins(x=0.2)
        panel.set_title(title)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("Lines show one standard deviation over the seeds of a random method.", fontsize="small")
    figure.savefig(path, dpi=130)
