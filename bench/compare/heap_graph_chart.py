"""Depth, relative depth, and the worst-case speed-up and efficiency that follow from them."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .chart import STYLE

Graphs = Mapping[str, Mapping[str, Any]]  # a report's `graph` section, by program


def write(path: Path, graphs: Graphs) -> None:
    ranked = dict(sorted(graphs.items(), key=lambda item: float(item[1]["relative_depth"])))
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 9), layout="constrained")
        (depth, relative), (speedup, efficiency) = figure.subplots(2, 2)
        _draw_bars(depth, "Greatest depth", "{:,}",
                   {name: graph["depth"] for name, graph in ranked.items()})
        _draw_bars(relative, "Greatest relative depth (%)", "{:.2g}",
                   {name: 100 * graph["relative_depth"] for name, graph in ranked.items()})
        _draw_scalability(speedup, efficiency, ranked)
        for axes in figure.axes:
            axes.spines[["right", "top"]].set_visible(False)
        figure.savefig(path, format="svg", metadata={"Date": None})


def _draw_bars(axes: Any, title: str, label: str, values: Mapping[str, float]) -> None:
    bars = axes.barh(list(values), list(values.values()), color="#d55e00", log=True)
    axes.bar_label(bars, [label.format(value) for value in values.values()], padding=3, fontsize=7)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.margins(x=0.15, y=0.01)
    axes.invert_yaxis()
    axes.set_title(title, fontweight="bold")


def _draw_scalability(speedup: Any, efficiency: Any, graphs: Graphs) -> None:
    cpus = [int(count) for count in next(iter(graphs.values()))["speedup"]]
    looks = itertools.product(("-", "--", "-."), matplotlib.colormaps["tab10"].colors)
    curves = [("ideal", cpus, ("-", "black")),
              *((name, list(graph["speedup"].values()), look)
                for (name, graph), look in zip(graphs.items(), looks)),
              ("not parallel", [1] * len(cpus), (":", "black"))]
    for name, values, (dashes, colour) in curves:
        style = {"linestyle": dashes, "color": colour, "linewidth": 1.1}
        speedup.loglog(cpus, values, **style)
        efficiency.semilogx(cpus, [value / count for value, count in zip(values, cpus)],
                            label=name, **style)
    for axes, title in ((speedup, "Worst-case speed-up"), (efficiency, "Worst-case efficiency")):
        axes.minorticks_off()
        axes.set_xticks(cpus, map(str, cpus))
        axes.set_xlabel("CPUs")
        axes.set_title(title, fontweight="bold")
    speedup.set_yticks(cpus, map(str, cpus))
    efficiency.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=7)
