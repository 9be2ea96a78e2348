"""Runs the C programs under bench/, which measure themselves.

bench/support/row.h describes their command line and their output.
"""

import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .. import CompareError
from ..workload import Figures, Metric, Setting

_QUICK_SHRINK = 1000


class NotBuilt(CompareError):
    pass


def built(build: Path, name: str) -> Path:
    program = build / "bench" / name
    if not program.is_file():
        raise NotBuilt(f"no {program}: run make bench-programs, or see --build")
    return program


def listed_rows(program: Path) -> list[str]:
    listed = subprocess.run([program, "--list"], capture_output=True, text=True)
    if listed.returncode != 0:
        raise CompareError(f"{program} --list failed: {listed.stderr.strip()}")
    return listed.stdout.split()


def row_command(program: Path, row: str, setting: Setting, shrink: int = 1) -> list[str]:
    return [str(program), f"--shrink={setting.size(shrink, _QUICK_SHRINK)}", row]


def in_turn(*commands: Sequence[str]) -> list[str]:
    return ["sh", "-c", " && ".join(map(shlex.join, commands))]


def amount(name: str, unit: str) -> Metric:
    return Metric(name, name, unit, as_ratio=False)


def amounts(output: str) -> Figures:
    return {amount(name, unit): float(value) for name, value, unit
            in re.findall(r"^([a-z-]+) (-?[0-9.]+) (\w+)$", output, re.MULTILINE)}


def figure(output: str, name: str) -> float:
    return {metric.key: value for metric, value in amounts(output).items()}[name]
