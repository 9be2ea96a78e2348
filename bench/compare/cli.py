"""From the command line to the reports."""

import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import CompareError, allocators, json_report, ratios, suites, text_report, user_command
from .allocators import Allocator
from .experiment import Experiment, Samples
from .options import parse
from .progress import Progress
from .runner import Runner
from .workload import CPU_TIME, Setting, Workload


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    # Leaving by exception lets each `with` and `finally` remove its files and processes.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        if options.list:
            print(suites.listing(options.suite))
            return 0
        with tempfile.TemporaryDirectory(prefix="scalemm-compare-") as folder:
            return _compare(options, Path(folder))
    except (CompareError, OSError) as error:
        print(f"compare: {error}", file=sys.stderr)
        return 2


def _compare(options: Namespace, folder: Path) -> int:
    workloads = ([user_command.workload(options.command)] if options.command
                 else suites.select(options.suite, options.workloads))
    chosen = allocators.select(options.allocators, dict(options.given), folder)
    baseline = _baseline(options.baseline, [allocator.name for allocator in chosen])
    experiment = Experiment(
        Runner(folder, options.timeout), chosen, repeats=0 if options.check else options.repeats,
        compare_output=not options.ignore_output, progress=Progress(len(workloads)))
    results, failures = _measure_rows(experiment, workloads, folder, options.quick)
    if options.check:
        print(f"{len(results)} agree, {len(failures)} failed")
    else:
        _report(options, results, failures, chosen, baseline)
    if failures:
        print(f"compare: failed, and left out: {', '.join(failures)}", file=sys.stderr)
    return 1 if failures else 0


def _baseline(asked: str | None, names: Sequence[str]) -> str:
    if asked is None:
        return "jemalloc" if "jemalloc" in names else names[0]
    if asked not in names:
        raise CompareError(f"the baseline '{asked}' is not among {', '.join(names)}")
    return asked


def _measure_rows(experiment: Experiment, workloads: Sequence[Workload], folder: Path,
                  quick: bool) -> tuple[dict[str, Samples], dict[str, str]]:
    results, failures = {}, {}
    for workload in workloads:
        experiment.progress.start_row(workload.name)
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                job = workload.prepare(Setting(Path(scratch), quick))
                results[workload.name] = experiment.measure(job, Path(scratch))
        except CompareError as error:
            failures[workload.name] = str(error)
            experiment.progress.note(f"FAILED {error}")
        finally:
            experiment.progress.clear()
    return results, failures


def _report(options: Namespace, results: Mapping[str, Samples], failures: Mapping[str, str],
            chosen: Sequence[Allocator], baseline: str) -> None:
    tables = ratios.tabulate(results, baseline)
    shown = [table for table in tables if options.cpu_time or table.metric != CPU_TIME]
    if shown:
        print(text_report.render(shown, baseline, options.repeats), flush=True)
    if options.json:
        json_report.write(options.json, tables, results, failures, chosen, baseline)
    if options.svg and shown:
        from . import chart  # only --svg needs matplotlib

        chart.write(options.svg, shown, baseline)
