"""The built-in suites. To add one, write a module with a list of Workloads and name it here."""

import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from .. import CompareError
from ..workload import Workload
from . import more, programs

SUITES: Mapping[str, Sequence[Workload]] = {
    "programs": programs.WORKLOADS,
    "more": more.WORKLOADS,
}


def select(suite_names: Sequence[str] | None, patterns: Sequence[str] | None) -> list[Workload]:
    """The chosen workloads that can run here; a note tells of each that cannot."""
    suites = _named(suite_names or (["all"] if patterns else ["programs"]))
    workloads = [workload for suite in suites.values() for workload in suite]
    if patterns:
        workloads = _matching(workloads, patterns)
    runnable = []
    for workload in workloads:
        if missing := workload.missing_packages():
            print(f"skipping {workload.name}: install {' '.join(missing)}", file=sys.stderr)
        else:
            runnable.append(workload)
    if not runnable:
        raise CompareError("none of these workloads can run here")
    return runnable


def listing(suite_names: Sequence[str] | None) -> str:
    lines = []
    for name, suite in _named(suite_names or ["all"]).items():
        width = max(len(workload.name) for workload in suite)
        lines.append(f"{name}:")
        for workload in suite:
            missing = "".join(f" [needs {package}]" for package in workload.missing_packages())
            lines.append(f"  {workload.name:<{width}}  {workload.summary}{missing}")
    return "\n".join(lines)


def _named(names: Sequence[str]) -> Mapping[str, Sequence[Workload]]:
    for name in names:
        if name not in (*SUITES, "all"):
            raise CompareError(f"unknown suite '{name}': choose from {', '.join(SUITES)}, all")
    return SUITES if "all" in names else {name: SUITES[name] for name in names}


def _matching(workloads: Sequence[Workload], patterns: Sequence[str]) -> list[Workload]:
    for pattern in patterns:
        if not any(fnmatchcase(workload.name, pattern) for workload in workloads):
            raise CompareError(f"no workload matches '{pattern}' (see --list)")
    return [workload for workload in workloads
            if any(fnmatchcase(workload.name, pattern) for pattern in patterns)]
