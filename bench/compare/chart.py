"""The --svg chart: a panel for each metric, with bars that grow from the baseline."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .ratios import SUBJECT, Ratio, Row, Table
from .text_report import quantity

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {"scalemm": "#d55e00", "glibc": "#7f7f7f", "jemalloc": "#332288",
            "tcmalloc": "#009e73", "mimalloc": "#56b4e9", "mimalloc3": "#0072b2"}
_SPARE_COLOURS = ("#cc79a7", "#e69f00", "#999933", "#882255")
_TIE_OPACITY = 0.35
_GROUP_HEIGHT = 0.8  # of the distance between rows
_PANELS_ACROSS = 2
STYLE = {
    "font.size": 9,
    "figure.constrained_layout.w_pad": 0.15,  # room for a viewer's wider font
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "svg.fonttype": "none",  # text stays text
    "text.parse_math": False,  # a command may hold a $
    "svg.hashsalt": "compare",  # with no date either, equal results give equal files
}


def write(path: Path, tables: Sequence[Table], baseline: str) -> None:
    spare = itertools.cycle(_SPARE_COLOURS)
    colours = {name: _COLOURS.get(name) or next(spare)
               for name in _rows(tables[0])[0].ratios if name != baseline}
    bands = [tables[i:i + _PANELS_ACROSS] for i in range(0, len(tables), _PANELS_ACROSS)]
    row_inches = max(0.45, 0.14 * len(colours) + 0.12)
    heights = [0.8 + row_inches * max(len(_rows(table)) for table in band)
               for band in bands]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, sum(heights) + 0.4), layout="constrained")
        legend_slot, *slots = figure.add_gridspec(len(bands) + 1, height_ratios=[0.3, *heights])
        _draw_legend(figure.add_subplot(legend_slot), colours)
        for slot, band in zip(slots, bands):
            for place, table in zip(slot.subgridspec(1, _PANELS_ACROSS), band):
                _draw_panel(figure.add_subplot(place), table, baseline, colours)
        figure.savefig(path, format="svg", metadata={"Date": None})


def _rows(table: Table) -> list[Row]:
    """With the geometric mean alone, so that the panels of a suite line up."""
    return [*table.rows, *table.means[:1]]


def _draw_legend(axes: Any, colours: Mapping[str, str]) -> None:
    handles = [Patch(color=colour, label=name) for name, colour in colours.items()]
    handles.append(Patch(color="#bbbbbb", alpha=_TIE_OPACITY, label="pale: a tie"))
    axes.legend(handles=handles, loc="center", ncol=min(len(handles), 7), frameon=False)
    axes.set_axis_off()


def _draw_panel(axes: Any, table: Table, baseline: str, colours: Mapping[str, str]) -> None:
    rows = _rows(table)
    bar_height = _GROUP_HEIGHT / max(len(colours), 1)
    for position, row in enumerate(rows):
        if position % 2 == 0:
            axes.axhspan(position - 0.5, position + 0.5, color="#f5f5f5", linewidth=0, zorder=0)
        for index, (name, colour) in enumerate(colours.items()):
            y = position - _GROUP_HEIGHT / 2 + (index + 0.5) * bar_height
            _draw_bar(axes, y, bar_height, row.ratios[name], colour, bold=name == SUBJECT)
    axes.set_yticks(range(len(rows)), [
        f"{row.name}\n{quantity(row.baseline_median, table.metric.unit)}" for row in rows])
    for label in axes.get_yticklabels()[len(table.rows):]:
        label.set_fontweight("bold")
    if table.means:
        axes.axhline(len(table.rows) - 0.5, color="black", linewidth=0.6)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    _set_ratio_axis(axes, [row.ratios[name] for row in rows for name in colours])
    axes.set_title(f"{table.metric.title} ({table.suite})", fontweight="bold")
    axes.set_xlabel(f"ratio to {baseline}, lower is better; lines show the spread")
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)


def _draw_bar(axes: Any, y: float, height: float, ratio: Ratio, colour: str, bold: bool) -> None:
    axes.barh(y, ratio.value - 1, 0.9 * height, left=1, color=colour,
              alpha=_TIE_OPACITY if ratio.tie else 1)
    axes.hlines(y, ratio.low, ratio.high, color="#222222", linewidth=0.6)
    better = ratio.value < 1
    axes.annotate(f"{ratio.value:.2f}", (ratio.low if better else ratio.high, y),
                  xytext=(-3 if better else 3, 0), textcoords="offset points", fontsize=7,
                  ha="right" if better else "left", va="center",
                  fontweight="bold" if bold else "normal")


def _set_ratio_axis(axes: Any, ratios: Sequence[Ratio]) -> None:
    """Logarithmic, so that half and double look equally far from the baseline."""
    low = min([0.9, *(ratio.low for ratio in ratios)])
    high = max([1.1, *(ratio.high for ratio in ratios)])
    span = high / low
    if span < 2:
        ticks = [tenths / 10 for tenths in range(5, 20)]
    elif span < 6:
        ticks = [0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5]
    else:
        ticks = [2.0**(step * math.ceil(math.log2(span) / 7)) for step in range(-8, 9)]
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
    room_for_labels = span**0.12
    axes.set_xlim(low / room_for_labels, high * room_for_labels)
    axes.axvline(1, color="black", linewidth=0.8)
