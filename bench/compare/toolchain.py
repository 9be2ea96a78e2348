"""Builds the small C programs and libraries of native/ into the temporary folder."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from . import CompareError

SOURCES = Path(__file__).parent / "native"


def build_program(name: str, folder: Path) -> Path:
    return _compile(name, folder / name, [])


def build_library(name: str, folder: Path, *flags: str) -> Path:
    return _compile(name, folder / f"{name}.so", ["-shared", "-fPIC", *flags])


def _compile(name: str, output: Path, flags: list[str]) -> Path:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) is None:
        raise CompareError(f"no C compiler '{compiler[0]}': install gcc, or set CC")
    source = SOURCES / f"{name}.c"
    command = [*compiler, "-O2", "-D_GNU_SOURCE", "-o", str(output), str(source), *flags]
    built = subprocess.run(command, capture_output=True, text=True,
                           env={**os.environ, "TMPDIR": str(output.parent)})
    if built.returncode != 0:
        raise CompareError(f"cannot build {name}.c:\n{built.stderr.rstrip()}")
    return output
