"""The --json file: every sample, the ratios made from them, and the machine."""

import json
import os
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from .allocators import Allocator
from .experiment import Samples
from .ratios import Row, Table


def write(path: Path, tables: Sequence[Table], results: Mapping[str, Samples],
          failures: Mapping[str, str], allocators: Sequence[Allocator], baseline: str) -> None:
    def cells(row: Row) -> dict[str, dict[str, object]]:
        return {name: asdict(ratio) for name, ratio in row.ratios.items()}

    def section(table: Table) -> dict[str, object]:
        rows = {row.name: {name: {**cell, "samples": results[row.name][table.metric][name]}
                           for name, cell in cells(row).items()} for row in table.rows}
        return {"unit": table.metric.unit, "rows": rows, "geometric_mean": cells(table.mean)}

    report = {
        "format": 1,
        "machine": _machine(),
        "baseline": baseline,
        "allocators": {allocator.name: str(allocator.library) for allocator in allocators},
        "metrics": {table.metric.key: section(table) for table in tables},
        "failures": failures,
    }
    path.write_text(json.dumps(report, indent=1) + "\n")


def _machine() -> dict[str, object]:
    return {
        "cpu": _search("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "kernel": platform.release(),
        "libc": os.confstr("CS_GNU_LIBC_VERSION"),
        "huge_pages": _search("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(\w+)\]"),
    }


def _search(path: str, pattern: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if os.path.exists(path) else None
    return found[1] if found else None
