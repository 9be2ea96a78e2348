"""Runs a file's test_* functions, each in an empty folder, and prints TAP."""

import contextlib
import json
import os
import subprocess
import tempfile
import traceback
from pathlib import Path

SOURCES = Path(os.environ["abs_top_srcdir"])
COMPARE = [SOURCES / "scripts/compare", "--build", os.environ["abs_top_builddir"]]
BOTH = ["--allocators", "glibc,scalemm"]


class Skip(Exception):
    pass


def compare(*arguments, status=0, stdin=""):
    run = subprocess.run([*COMPARE, *arguments], input=stdin, capture_output=True, text=True)
    assert run.returncode == status and "Traceback" not in run.stderr, run
    return run


def report(*arguments, status=0):
    """The JSON of a run under glibc and scalemm, and the run."""
    run = compare(*BOTH, "--json", "report.json", *arguments, status=status)
    return json.loads(Path("report.json").read_text()), run


def main(names):
    tests = [test for name, test in names.items() if name.startswith("test_")]
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        line = f"ok {number} - {test.__name__.removeprefix('test_').replace('_', ' ')}"
        try:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                test()
        except Skip as reason:
            line += f" # SKIP {reason}"
        except Exception:
            line = "\n# ".join([f"not {line}", *traceback.format_exc().splitlines()])
        print(line, flush=True)
