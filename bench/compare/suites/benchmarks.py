"""The suites made of the C programs under bench/, which measure themselves.

bench/support/row.h describes their command line and their output.
"""

import json
import re
import shlex
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import CompareError
from ..workload import IDLE_RSS, PEAK_RSS, Figures, Job, Metric, Setting, Workload

OPERATION_TIME = Metric("operation_time", "Time per operation", "ns")
TAIL_LATENCY = Metric("tail_latency", "99.9th-percentile latency", "ns")
INSTRUCTIONS = Metric("instructions", "callgrind's count", "per pair", as_ratio=False)

_LATENCY_PREFIX = "p99.9/"
_QUICK_SHRINK = 1000
_COUNTED_SHRINK = 50  # leaves a million pairs, so that the first call's set-up does not show

Reader = Callable[[str, Figures], Figures]


class NotBuilt(CompareError):
    pass


def synthetic(build: Path) -> list[Workload]:
    def read(output: str, measured: Figures) -> Figures:
        (run,) = json.loads(output)["benchmarks"]
        return {OPERATION_TIME: run["real_time"], PEAK_RSS: measured[PEAK_RSS]}

    def read_refill(output: str, measured: Figures) -> Figures:
        (run,) = json.loads(output)["benchmarks"]
        return {**read(output, measured), IDLE_RSS: run["idle_bytes"] / 2**20}

    program = _built(build, "synthetic/synthetic")
    return [_google_row(program, row, read_refill if row.startswith("refill/") else read)
            for row in _rows(program) if not row.startswith(_LATENCY_PREFIX)]


def latency(build: Path) -> list[Workload]:
    def read(output: str, _: Figures) -> Figures:
        (run,) = json.loads(output)["benchmarks"]
        return {TAIL_LATENCY: run["real_time"]}

    program = _built(build, "synthetic/synthetic")
    return [_google_row(program, row, read)
            for row in _rows(program) if row.startswith(_LATENCY_PREFIX)]


def hot_pair(build: Path) -> list[Workload]:
    def read_ratio(output: str, _: Figures) -> Figures:
        return {OPERATION_TIME: _figure(output, "time")}

    def read_amount(output: str, _: Figures) -> Figures:
        return {_amount("time", "ns"): _figure(output, "time")}

    plain, inline = _built(build, "hot_pair/malloc-pair"), _built(build, "hot_pair/inline-pair")
    inline_rows = [_row("inline-pair", "the pair of <scalemm/inline.h>", inline, read_amount),
                   _counted(inline, "inline-pair")]
    return [_row("hot-pair", "malloc(64) and free", plain, read_ratio), _counted(plain, "hot-pair"),
            *(replace(row, only_under="scalemm") for row in inline_rows)]


def startup(build: Path) -> list[Workload]:
    return [_row("startup", "start and end a small program", _built(build, "startup/startup"),
                 lambda output, _: _amounts(output))]


def footprint(build: Path) -> list[Workload]:
    program = _built(build, "footprint/footprint")
    return [replace(_row(row, "", program, lambda output, _: _amounts(output)), once=True)
            for row in _rows(program)]


def scaling(build: Path) -> list[Workload]:
    program = _built(build, "scaling/scaling")
    heap = _tenfold(program, "heap/1g", "heap/10g", warm_mib=12 << 10)
    return [replace(heap, needs_gib=15, once=True),
            _tenfold(program, "threads/16", "threads/160"),
            _tenfold(program, "server/16", "server/160")]


def _row(name: str, summary: str, program: Path, read: Reader) -> Workload:
    return Workload(name, summary,
                    lambda setting: Job(_command(program, name, setting), own_figures=read))


def _google_row(program: Path, name: str, read: Reader) -> Workload:
    return Workload(name, "", lambda setting: Job(
        [*_command(program, name, setting), "--benchmark_format=json"], own_figures=read))


def _tenfold(program: Path, small: str, large: str, warm_mib: int = 0) -> Workload:
    """Each figure of the large row, and how many times that of the small row it is."""
    def read(output: str, _: Figures) -> Figures:
        lines = output.splitlines(keepends=True)
        before, after = (_amounts("".join(half))
                         for half in (lines[:len(lines) // 2], lines[len(lines) // 2:]))
        return {**after, **{_amount(f"{metric.key}-growth", "times"): value / before[metric]
                            for metric, value in after.items()}}

    def prepare(setting: Setting) -> Job:
        return Job(_in_turn(_command(program, small, setting), _command(program, large, setting)),
                   own_figures=read, warm_mib=setting.size(warm_mib, 0))

    return Workload(f"tenfold/{small.split('/')[0]}", f"{large}, and its growth from {small}",
                    prepare)


def _counted(program: Path, row: str) -> Workload:
    """The instructions of the row's loop, less those of the bare loop."""
    def read(output: str, _: Figures) -> Figures:
        loop, bare_loop = map(int, re.findall(r"totals: (\d+)", output))
        return {INSTRUCTIONS: (loop - bare_loop) / _figure(output, "operations")}

    def prepare(setting: Setting) -> Job:
        def count(name: str) -> list[str]:
            return ["valgrind", "--tool=callgrind", "--toggle-collect=run_*_loop",
                    f"--callgrind-out-file={name}",
                    *_command(program, name, setting, _COUNTED_SHRINK)]

        return Job(_in_turn(count(row), count("bare-loop"),
                            ["grep", "-h", "^totals:", row, "bare-loop"]), own_figures=read)

    return Workload(f"{row}/instructions", "the same, counted by callgrind", prepare,
                    {"valgrind": "valgrind"}, once=True)


def _built(build: Path, name: str) -> Path:
    program = build / "bench" / name
    if not program.is_file():
        raise NotBuilt(f"no {program}: run make bench-programs, or see --build")
    return program


def _rows(program: Path) -> list[str]:
    listed = subprocess.run([program, "--list"], capture_output=True, text=True)
    if listed.returncode != 0:
        raise CompareError(f"{program} --list failed: {listed.stderr.strip()}")
    return listed.stdout.split()


def _command(program: Path, row: str, setting: Setting, shrink: int = 1) -> list[str]:
    return [str(program), f"--shrink={setting.size(shrink, _QUICK_SHRINK)}", row]


def _in_turn(*commands: Sequence[str]) -> list[str]:
    return ["sh", "-c", " && ".join(map(shlex.join, commands))]


def _amount(name: str, unit: str) -> Metric:
    return Metric(name, name, unit, as_ratio=False)


def _amounts(output: str) -> Figures:
    return {_amount(name, unit): float(value) for name, value, unit
            in re.findall(r"^([a-z-]+) (-?[0-9.]+) (\w+)$", output, re.MULTILINE)}


def _figure(output: str, name: str) -> float:
    return {metric.key: value for metric, value in _amounts(output).items()}[name]
