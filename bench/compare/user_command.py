"""The workload made from `-- COMMAND`."""

import os
import shlex
import shutil
import stat
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from . import CompareError
from .workload import Job, Setting, Workload


def workload(command: Sequence[str]) -> Workload:
    if shutil.which(command[0]) is None:
        raise CompareError(f"command not found, or not executable: {command[0]}")

    def prepare(setting: Setting) -> Job:
        return Job(command, stdin=_saved_input(setting.folder), from_user=True)

    words = shlex.join([os.path.basename(command[0]), *command[1:]])
    return Workload(textwrap.shorten(words, 32, placeholder=" ..."), shlex.join(command), prepare)


def _saved_input(folder: Path) -> Path:
    """Every run reads the same bytes: those piped or redirected to us, or none."""
    mode = os.fstat(sys.stdin.fileno()).st_mode if sys.stdin else 0
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return Path(os.devnull)
    if stat.S_ISFIFO(mode):
        print("reading standard input to its end, to give it to every run", file=sys.stderr)
    with open(folder / "stdin", "wb") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    return folder / "stdin"
