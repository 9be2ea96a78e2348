"""Measures one row: a checked run under each allocator, then the interleaved timed runs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import CompareError
from .allocators import Allocator
from .progress import Progress
from .runner import Outcome, Runner
from .workload import Job, Metric

# metric -> allocator's name -> one value for each repeat
Samples = dict[Metric, dict[str, list[float]]]


def run_order(allocators: Sequence[Allocator], repeat: int) -> list[Allocator]:
    """Rotates, so that no allocator always runs first."""
    first = repeat % len(allocators)
    return [*allocators[first:], *allocators[:first]]


@dataclass(frozen=True)
class Experiment:
    runner: Runner
    allocators: Sequence[Allocator]
    repeats: int
    compare_output: bool
    progress: Progress

    def measure(self, job: Job, scratch: Path, once: bool) -> Samples:
        checked = self._check(job, scratch)
        runs = zip(self.allocators, checked) if once else self._repeat(job, scratch, checked)
        samples: Samples = {}
        for allocator, outcome in runs:
            for metric, value in outcome.figures.items():
                samples.setdefault(metric, {}).setdefault(allocator.name, []).append(value)
        return samples

    def _repeat(self, job: Job, scratch: Path,
                checked: Sequence[Outcome]) -> Iterator[tuple[Allocator, Outcome]]:
        warm_mib = _warm_up_size(checked)
        for repeat in range(self.repeats):
            for allocator in run_order(self.allocators, repeat):
                self.progress.step(f"repeat {repeat + 1}/{self.repeats}", allocator.name)
                with _blaming(allocator):
                    outcome = self.runner.run_timed(job, scratch, allocator, warm_mib)
                    self._require_agreement(job, outcome, checked[0])
                yield allocator, outcome

    def _check(self, job: Job, scratch: Path) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for allocator in self.allocators:
            self.progress.step("check", allocator.name)
            with _blaming(allocator):
                outcomes.append(self.runner.run_checking_owner(job, scratch, allocator))
                self._require_agreement(job, outcomes[-1], outcomes[0])
        if outcomes[0].status != 0:
            self.progress.note(f"every run ends with {outcomes[0].ending()}"
                               f"{outcomes[0].stderr_tail}")
        return outcomes

    def _require_agreement(self, job: Job, outcome: Outcome, first: Outcome) -> None:
        reference = f"the first run, under {self.allocators[0].name}"
        if outcome.status != first.status:
            raise CompareError(f"ended with {outcome.ending()}, but {reference}, "
                               f"with {first.ending()}{outcome.stderr_tail}")
        if outcome.status != 0 and not job.from_user:
            raise CompareError(f"ended with {outcome.ending()}{outcome.stderr_tail}")
        comparable = self.compare_output and job.own_figures is None
        if comparable and outcome.output_digest != first.output_digest:
            hint = " (if it varies by itself, pass --ignore-output)" if job.from_user else ""
            raise CompareError(f"output differs from that of {reference}{hint}")


@contextmanager
def _blaming(allocator: Allocator) -> Iterator[None]:
    try:
        yield
    except CompareError as error:
        raise CompareError(f"under {allocator.name}: {error}") from None


def _warm_up_size(outcomes: Sequence[Outcome]) -> int:
    """Twice what the hungriest allocator needs, in MiB, but never enough to squeeze the machine."""
    free_mib = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**20
    return int(min(2 * max(outcome.peak_mib for outcome in outcomes), free_mib / 4))
