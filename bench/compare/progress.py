"""Progress on standard error: one changing line on a terminal, a line per round elsewhere."""

import shutil
import sys


class Progress:
    def __init__(self, row_count: int) -> None:
        self._row_count = row_count
        self._rows_started = 0
        self._row = ""
        self._stage = ""

    def start_row(self, name: str) -> None:
        self._rows_started += 1
        self._row = f"[{self._rows_started}/{self._row_count}] {name}"
        self._stage = ""
        self.step("prepare", "")

    def step(self, stage: str, allocator: str) -> None:
        if sys.stderr.isatty():
            self.clear()
            line = f"{self._row}: {stage} {allocator}"[:shutil.get_terminal_size().columns - 1]
            print(line, end="", file=sys.stderr, flush=True)
        elif stage != self._stage:
            print(f"{self._row}: {stage}", file=sys.stderr)
        self._stage = stage

    def note(self, message: str) -> None:
        self.clear()
        print(f"{self._row}: {message}", file=sys.stderr)

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
