"""What the scripts share: a temporary folder, and a clean end after an error or a signal."""

import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import CompareError


def run_script(name: str, body: Callable[[Path], int]) -> int:
    # Leaving by exception lets each `with` and `finally` remove its files and processes.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        with tempfile.TemporaryDirectory(prefix=f"scalemm-{name}-") as folder:
            return body(Path(folder))
    except (CompareError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
