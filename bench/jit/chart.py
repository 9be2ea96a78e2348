"""A panel for each experiment, and a bar for each state of the cache."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Bar(NamedTuple):
    label: str
    milliseconds: float
    compiler_ms: float
    hits: int
    misses: int


def write(path: Path, panels: Mapping[str, Sequence[Bar]]) -> None:
    # Here, since the table needs no matplotlib.
    import matplotlib
    from matplotlib.figure import Figure

    from ..compare.chart import STYLE

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 7), layout="constrained")
        for axes, (title, bars) in zip(figure.subplots(3, 2).flat, panels.items()):
            labels = [bar.label for bar in bars]
            whole = axes.barh(labels, [bar.milliseconds for bar in bars], color="#d55e00",
                              label="all else")
            axes.barh(labels, [bar.compiler_ms for bar in bars], color="#7f7f7f", label="in libtcc")
            notes = [f"{bar.milliseconds:.0f} ms, {bar.hits / (bar.hits + bar.misses):.0%} found"
                     for bar in bars]
            axes.bar_label(whole, notes, padding=3, fontsize=8)
            axes.set_xlim(0, 1.5 * max(bar.milliseconds for bar in bars))
            axes.invert_yaxis()
            axes.set_title(title, fontweight="bold")
            axes.spines[["right", "top"]].set_visible(False)
        figure.axes[0].legend(loc="lower right", frameon=False)
        figure.supxlabel("Wall time in milliseconds; lower is better", fontsize=9)
        figure.savefig(path, format="svg", metadata={"Date": None})
