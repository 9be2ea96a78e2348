"""From the command line to the reports."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from . import CompareError, allocators, json_report, ratios, suites, text_report, user_command
from .experiment import Experiment, Result
from .options import parse
from .progress import Progress
from .ratios import Table
from .runner import Runner
from .script import run_script
from .workload import CPU_TIME, PAGE_FAULTS, TIME, Setting, Workload


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    return run_script("compare", lambda folder: _compare(options, folder))


def _compare(options: Namespace, folder: Path) -> int:
    if options.list:
        print(suites.listing(options.suite, options.build))
        return 0
    plan = ({"command": [user_command.workload(options.command)]} if options.command
            else suites.select(options.suite, options.workloads, options.build))
    chosen = allocators.select(options.allocators, dict(options.given), options.build, folder)
    names = [allocator.name for allocator in chosen]
    baseline = _baseline(options.baseline, names)
    experiment = Experiment(
        Runner(folder, options.timeout), chosen, repeats=0 if options.check else options.repeats,
        method=options.method, compare_output=not options.ignore_output,
        progress=Progress(sum(map(len, plan.values()))))
    results, failures, tables = {}, {}, []
    for suite, workloads in plan.items():
        results[suite], failed = _measure_rows(experiment, workloads, folder, options.quick)
        failures.update(failed)
        if options.check:
            print("".join(f"{row}: agrees\n" for row in results[suite]), end="", flush=True)
        else:
            tables += _print_suite(options, suite, results[suite], names, baseline)

    if options.check:
        print(f"{sum(map(len, results.values()))} agree, {len(failures)} failed")
    elif tables:
        tables += _print_overall_means(options, results, baseline)
        print(text_report.legend(options.repeats), flush=True)
    if options.json:
        json_report.write(options.json, results, tables, failures, chosen, baseline)
    drawn = [table for table in tables if _is_shown(table, options) and table.metric != PAGE_FAULTS]
    if options.svg:
        _draw(options.svg, [table for table in drawn if table.rows], baseline)
    if options.mean_svg:
        _draw(options.mean_svg, [replace(table, rows=[]) for table in drawn
                                 if table.means and table.suite == drawn[-1].suite], baseline)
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
                  quick: bool) -> tuple[dict[str, Result], dict[str, str]]:
    results, failures = {}, {}
    for workload in workloads:
        experiment.progress.start_row(workload.name)
        able = [allocator for allocator in experiment.allocators
                if workload.only_under in (None, allocator.name)]
        if not able:
            experiment.progress.note(f"skipped: it runs only under {workload.only_under}")
            continue
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                job = workload.prepare(Setting(Path(scratch), quick))
                results[workload.name] = replace(experiment, allocators=able).measure(
                    workload, job, Path(scratch))
        except CompareError as error:
            failures[workload.name] = str(error)
            experiment.progress.note(f"FAILED {error}")
        finally:
            experiment.progress.clear()
    return results, failures


def _print_suite(options: Namespace, suite: str, results: Mapping[str, Result],
                 names: Sequence[str], baseline: str) -> list[Table]:
    tables = ratios.tabulate(suite, results, baseline)
    _print_tables(options, tables, baseline)
    if amounts := text_report.amount_table(suite, results, names):
        print(amounts, end="\n\n", flush=True)
    return tables


def _print_overall_means(options: Namespace, results: Mapping[str, Mapping[str, Result]],
                         baseline: str) -> list[Table]:
    """Of the suites of whole programs, if there are several."""
    whole = {suite: rows for suite, rows in results.items()
             if any(TIME in result.samples for result in rows.values())}
    if len(whole) < 2:
        return []
    rows = {name: result for suite in whole.values() for name, result in suite.items()}
    tables = [replace(table, rows=[]) for table in ratios.tabulate("+".join(whole), rows, baseline)]
    _print_tables(options, tables, baseline)
    return tables


def _print_tables(options: Namespace, tables: Sequence[Table], baseline: str) -> None:
    for table in tables:
        if _is_shown(table, options):
            print(text_report.ratio_table(table, baseline, with_spread=options.repeats > 1),
                  end="\n\n", flush=True)


def _is_shown(table: Table, options: Namespace) -> bool:
    return options.cpu_time or table.metric != CPU_TIME


def _draw(path: Path, tables: Sequence[Table], baseline: str) -> None:
    from . import chart  # only a chart needs matplotlib

    if tables:
        chart.write(path, tables, baseline)
    else:
        print(f"compare: no ratios to draw, so {path} was not written", file=sys.stderr)
