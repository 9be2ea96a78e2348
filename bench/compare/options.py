"""The command line."""

import argparse
import importlib.util
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from . import CHECKOUT
from .allocators import HOW_TO_GET, MODES
from .experiment import Method
from .suites import SUITE_NAMES


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Everything that can be refused is refused here, before minutes of measuring."""
    parser = _parser()
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options, unknown = parser.parse_known_args(arguments[:split])
    options.command = list(arguments[split + 1:])
    if unknown:
        parser.error(f"unknown argument '{unknown[0]}' (a command goes after --)")
    if "--" in arguments and not options.command:
        parser.error("no command after --")
    if options.command and (options.suite or options.workloads or options.quick or options.list):
        parser.error("--suite, --workloads, --quick and --list do not go with a command")
    if options.check and (options.json or options.svg or options.mean_svg):
        parser.error("--check measures nothing for --json or a chart")
    if len(dict(options.given)) < len(options.given):
        parser.error("two libraries have the same name")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="compare", usage="%(prog)s [OPTION...] [-- COMMAND [ARG...]]", allow_abbrev=False,
        description="Run a command, or built-in workloads, under several allocators; check that "
                    "the outputs agree; print time, peak RSS and page faults as ratios.",
        epilog="Exit status: 0, or 1 if a row failed, or 2 if nothing could be compared.")

    add = parser.add_argument_group("workloads").add_argument
    add("-s", "--suite", type=_names, action="extend", metavar="NAME,...",
        help=f"{', '.join(SUITE_NAMES)} or all (default: programs)")
    add_row_options(add)
    add("--list", action="store_true", help="list the workloads and exit")

    add = parser.add_argument_group("allocators").add_argument
    add("-a", "--allocators", type=_names, action="extend", metavar="NAME,...",
        help=f"from {', '.join(HOW_TO_GET)} (default: all that are present), "
             f"and scalemm's modes {', '.join(MODES)}; "
             "MODE@NAME is a library of --with in that mode")
    add("--with", dest="given", type=_named_library, action="append", default=[],
        metavar="NAME=LIB.so", help="add an allocator, or replace one; may be repeated")
    add("--scalemm", dest="given", type=lambda path: _named_library(f"scalemm={path}"),
        action="append", metavar="LIB.so",
        help="default: the one in --build, else the installed one")
    add("-b", "--baseline", metavar="NAME",
        help="ratios are to this one (default: jemalloc, or the first if it is left out)")

    add = parser.add_argument_group("measuring").add_argument
    add("-r", "--repeats", type=_positive, default=5, metavar="N",
        help="timed runs under each allocator (default: %(default)s)")
    add("--in-turn", dest="method", action="store_const", const=Method.IN_TURN,
        help="run one allocator at a time, and compare elapsed time (default for threaded rows, "
             "servers and a command)")
    add("--same-cpu", dest="method", action="store_const", const=Method.SAME_CPU,
        help="run all allocators at once on one CPU, and compare CPU time (default for the rest)")
    add("--check", action="store_true", help="only check outputs and who owns malloc")
    add("--ignore-output", action="store_true", help="for a command whose output varies")
    add("--timeout", type=_positive, default=600, metavar="SECONDS",
        help="limit on one run (default: %(default)s)")

    add = parser.add_argument_group("results").add_argument
    add("--cpu-time", action="store_true", help="also show CPU time, for runs in turn")
    add("--json", type=_output_file, metavar="FILE", help="write every sample and ratio")
    add("--svg", type=chart_file, metavar="FILE", help="draw a chart")
    add("--mean-svg", type=chart_file, metavar="FILE", help="draw a small one, of the means alone")
    return parser


def add_row_options(add: Callable[..., object]) -> None:
    add("-w", "--workloads", type=_names, action="extend", metavar="NAME,...",
        help="only these, from any suite; shell patterns work")
    add("--quick", action="store_true", help="tiny inputs: for testing, not for timing")
    add("--build", type=_folder, default=_default_build(), metavar="FOLDER",
        help="where make built scalemm and the benchmarks (default: %(default)s)")


def _default_build() -> Path:
    return CHECKOUT if (CHECKOUT / "config.status").exists() else CHECKOUT / "build"


def _folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"no such folder: {text}")
    return Path(text).resolve()


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def _named_library(text: str) -> tuple[str, Path]:
    parts = re.fullmatch(r"([\w.+-]+)=(.+)", text)
    if not parts:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NAME=LIB.so")
    library = os.path.expanduser(parts[2])  # the shell leaves a ~ after = alone
    if not os.path.isfile(library):
        raise argparse.ArgumentTypeError(f"no such library: {library}")
    return parts[1], Path(library)


def _output_file(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write {text}")
    return path


def chart_file(text: str) -> Path:
    if importlib.util.find_spec("matplotlib") is None:
        raise argparse.ArgumentTypeError("needs matplotlib: install python3-matplotlib")
    return _output_file(text)
