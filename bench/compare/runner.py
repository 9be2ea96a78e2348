"""Runs one job once under one allocator, and leaves no process behind."""

import hashlib
import os
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from . import CompareError, toolchain
from .allocators import Allocator
from .workload import CPU_TIME, PEAK_RSS, TIME, Figures, Job, system_first_path

_STDERR_LINES_SHOWN = 8


@dataclass(frozen=True)
class Outcome:
    status: int  # negative for a signal, as in subprocess
    output_digest: str
    figures: Figures
    peak_mib: float
    stderr_tail: str

    def ending(self) -> str:
        if self.status < 0:
            return f"signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exit status {self.status}"


class Runner:
    def __init__(self, folder: Path, timeout: int) -> None:
        self._timeout = timeout
        self._measure = toolchain.build_program("measure", folder)
        self._probe = toolchain.build_library("owner_probe", folder, "-ldl")
        self._result, self._stdout, self._stderr, self._owner_log = (
            folder / name for name in ("result", "stdout", "stderr", "owners"))

    def run_timed(self, job: Job, scratch: Path, allocator: Allocator, warm_mib: int) -> Outcome:
        return self._run(job, scratch, str(allocator.library), warm_mib, allocator.environment)

    def run_checking_owner(self, job: Job, scratch: Path, allocator: Allocator) -> Outcome:
        self._owner_log.write_text("")
        outcome = self._run(job, scratch, f"{self._probe}:{allocator.library}", job.warm_mib,
                            {**allocator.environment, "COMPARE_OWNER_LOG": str(self._owner_log)})
        owners = set(os.fsdecode(self._owner_log.read_bytes()).splitlines())
        if not owners and outcome.status != 0:
            raise CompareError(f"ended with {outcome.ending()} before anything was preloaded: it "
                               f"cannot start, or is static or setuid{outcome.stderr_tail}")
        if not owners:
            raise CompareError(f"{job.command[0]} ignores LD_PRELOAD: it is static or setuid")
        others = sorted(owner for owner in owners
                        if Path(owner).resolve() != allocator.library.resolve())
        if others:
            raise CompareError(f"malloc belongs to {', '.join(others)}, "
                               f"not to {allocator.library}{outcome.stderr_tail}")
        return outcome

    def _run(self, job: Job, scratch: Path, preload: str, warm_mib: int,
             extra_environment: Mapping[str, str]) -> Outcome:
        with (open(job.stdin, "rb") as stdin, open(self._stdout, "wb") as stdout,
              open(self._stderr, "wb") as stderr):
            parent = subprocess.Popen(
                [self._measure, self._result, str(warm_mib), str(self._timeout), preload,
                 *job.command],
                stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True,
                cwd=None if job.from_user else scratch,
                env={**_environment(job, scratch), **extra_environment})
        try:
            if job.client:
                self._stdout.write_bytes(job.client(lambda: not _has_ended(parent.pid, os.WNOHANG)))
            _has_ended(parent.pid, 0)
        finally:
            os.killpg(parent.pid, signal.SIGKILL)
            parent.wait()
        if parent.returncode == -signal.SIGALRM:
            raise CompareError(f"still running after {self._timeout} s (see --timeout)")
        if parent.returncode != 0:
            raise CompareError(f"could not be measured{self._stderr_tail()}")
        return self._read_outcome(job)

    def _read_outcome(self, job: Job) -> Outcome:
        status, wall, cpu, rss_kib = self._result.read_text().split()
        peak_mib = int(rss_kib) / 1024
        figures: Figures = {TIME: float(wall), CPU_TIME: float(cpu), PEAK_RSS: peak_mib}
        if job.own_figures and int(status) == 0:
            figures = job.own_figures(self._stdout.read_text(), figures)
        for metric, value in figures.items():
            if metric.as_ratio and not value > 0:
                raise CompareError(f"{metric.title} is {value}, which gives no ratio")
        with open(self._stdout, "rb") as output:
            digest = hashlib.file_digest(output, "sha256").hexdigest()
        return Outcome(os.waitstatus_to_exitcode(int(status)), digest, figures, peak_mib,
                       self._stderr_tail())

    def _stderr_tail(self) -> str:
        lines = self._stderr.read_text(errors="replace").splitlines()[-_STDERR_LINES_SHOWN:]
        return "".join(f"\n    | {line}" for line in lines)


def _environment(job: Job, scratch: Path) -> dict[str, str]:
    fixed = {"PATH": system_first_path(), "TMPDIR": str(scratch), "LC_ALL": "C"}
    return {**os.environ, **({} if job.from_user else fixed), **job.environment}


def _has_ended(pid: int, flags: int) -> bool:
    """Does not reap, so that the id still names our process group when we kill it."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | flags) is not None
