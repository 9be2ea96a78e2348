"""Turns samples into ratios to the baseline, with their spread and ties."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from .experiment import Samples
from .workload import Metric

_CONFIDENCE = 0.9
_SMALLEST_DIFFERENCE = 0.005  # less than this prints as 1.00


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Ratio:
    """An estimate over the baseline's median."""

    value: float
    low: float
    high: float
    tie: bool


@dataclass(frozen=True)
class Row:
    name: str
    baseline_median: float
    ratios: Mapping[str, Ratio]  # by allocator


@dataclass(frozen=True)
class Table:
    metric: Metric
    rows: Sequence[Row]
    mean: Row

    def rows_and_mean(self) -> list[Row]:
        return [*self.rows, self.mean] if len(self.rows) > 1 else list(self.rows)


def estimate(values: Sequence[float]) -> Estimate:
    """The median, between the closest order statistics that hold the true one with 90%
    confidence. That assumes no distribution; up to seven values, it is their whole range."""
    ordered, count = sorted(values), len(values)

    def chance_to_miss(dropped: int) -> float:
        return 2 * sum(math.comb(count, below) for below in range(dropped + 1)) / (1 << count)

    dropped = 0
    while chance_to_miss(dropped + 1) <= 1 - _CONFIDENCE:
        dropped += 1
    return Estimate(median(ordered), ordered[dropped], ordered[-1 - dropped])


def ratio(ours: Estimate, baseline: Estimate) -> Ratio:
    value = ours.median / baseline.median
    overlap = ours.low <= baseline.high and baseline.low <= ours.high
    return Ratio(value, ours.low / baseline.median, ours.high / baseline.median,
                 tie=overlap or abs(value - 1) < _SMALLEST_DIFFERENCE)


def mean_estimate(rows: Sequence[Sequence[float]]) -> Estimate:
    """The geometric mean of the rows' medians. Its spread is that of each repeat's own mean."""
    centre = geometric_mean(median(values) for values in rows)
    repeats = estimate([geometric_mean(values) for values in zip(*rows)])
    return Estimate(centre, min(repeats.low, centre), max(repeats.high, centre))


def tabulate(results: Mapping[str, Samples], baseline: str) -> list[Table]:
    """A table for each metric, of the rows that have it."""
    tables = []
    for metric in dict.fromkeys(metric for samples in results.values() for metric in samples):
        rows = {name: samples[metric] for name, samples in results.items() if metric in samples}
        tables.append(_table(metric, rows, baseline))
    return tables


def _table(metric: Metric, rows: Mapping[str, Mapping[str, Sequence[float]]],
           baseline: str) -> Table:
    def row(name: str, estimates: Mapping[str, Estimate]) -> Row:
        return Row(name, estimates[baseline].median,
                   {who: ratio(ours, estimates[baseline]) for who, ours in estimates.items()})

    allocators = next(iter(rows.values()))
    means = {who: mean_estimate([values[who] for values in rows.values()]) for who in allocators}
    return Table(metric,
                 [row(name, {who: estimate(values[who]) for who in allocators})
                  for name, values in rows.items()],
                 row("geometric mean", means))
