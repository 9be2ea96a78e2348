"""The tables on standard output."""

from collections.abc import Sequence

from .ratios import Ratio, Row, Table


def render(tables: Sequence[Table], baseline: str, repeats: int) -> str:
    legend = (f"Medians of {repeats} runs; ± is half the spread; = marks a tie with {baseline}."
              if repeats > 1 else "One run each: the spread is unknown, and so are ties.")
    return "\n\n".join([*(_table(table, baseline, repeats > 1) for table in tables), legend])


def quantity(value: float, unit: str) -> str:
    """Three significant digits, in a unit that needs no exponent."""
    if unit == "s":
        for unit in ("s", "ms", "µs", "ns"):
            if value >= 0.1 or unit == "ns":
                break
            value *= 1000
    return f"{value:.0f} {unit}" if value >= 99.95 else f"{value:#.3g} {unit}"


def _table(table: Table, baseline: str, with_spread: bool) -> str:
    others = [name for name in table.mean.ratios if name != baseline]

    def spread(ratio: Ratio) -> str:
        percent = f"±{(ratio.high - ratio.low) / 2 / ratio.value:.0%}"
        return f" {percent:<4}" if with_spread else ""

    def cell(ratio: Ratio) -> str:
        return f"{'=' if ratio.tie and with_spread else ' '}{ratio.value:.2f}{spread(ratio)}"

    def line(row: Row) -> list[str]:
        absolute = quantity(row.baseline_median, table.metric.unit) + spread(row.ratios[baseline])
        return [row.name, absolute, *(cell(row.ratios[name]) for name in others)]

    lines = [["", baseline, *others], *map(line, table.rows_and_mean())]
    widths = [max(map(len, column)) for column in zip(*lines)]
    body = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for name, *cells in lines]
    return "\n".join([f"{table.metric.title}, as a ratio to {baseline} (lower is better)", *body])
