"""Everyday jobs of an SMT solver: bounded model checking, test generation and scheduling.

Only verdicts are printed, since a solver may find any one of many models.
"""

import itertools
import random
from collections.abc import Iterator

from ..workload import Job, Setting


def prepare(setting: Setting) -> Job:
    problem = setting.folder / "problem.smt2"
    lines = [*_ring_buffer(steps=setting.size(9, 2)), "(reset)",
             *_checksum_circuit(words=setting.size(10, 2)), "(reset)",
             *_job_shop(jobs=setting.size(14, 3), machines=setting.size(10, 3))]
    problem.write_text("\n".join(lines))
    return Job(["z3", problem])


def _ring_buffer(steps: int) -> Iterator[str]:
    """Can any sequence of pushes and pops put the count out of step with the indexes?"""
    for t in range(steps + 1):
        for name in ("head", "tail", "count"):
            yield f"(declare-const {name}{t} (_ BitVec 16))"
    yield "(assert (and (= head0 tail0) (= count0 #x0000)))"
    for t in range(steps):
        yield f"""(declare-const push{t} Bool)
            (assert (ite (and push{t} (bvult count{t} #x0008))
                (and (= head{t + 1} (bvadd head{t} #x0001)) (= tail{t + 1} tail{t})
                     (= count{t + 1} (bvadd count{t} #x0001)))
                (and (= head{t + 1} head{t}) (= tail{t + 1} head{t}) (= count{t + 1} #x0000))))
            (push) (assert (distinct count{t + 1} (bvsub head{t + 1} tail{t + 1})))
            (check-sat) (pop)"""


def _checksum_circuit(words: int) -> Iterator[str]:
    """Test generation: an input that takes given branches of a checksum routine."""
    yield "(define-fun sum0 () (_ BitVec 32) #x811c9dc5)"
    for i in range(words):
        yield f"""(declare-const word{i} (_ BitVec 32))
            (define-fun sum{i + 1} () (_ BitVec 32)
                (bvadd (bvmul (bvxor sum{i} word{i}) #x01000193) (bvlshr sum{i} #x00000007)))
            (assert (= ((_ extract 0 0) sum{i + 1}) #b{i % 2}))"""
    yield "(check-sat)"


def _job_shop(jobs: int, machines: int) -> Iterator[str]:
    """Is there a schedule within each of a few ever shorter deadlines?"""
    generator = random.Random(1)
    length = [[generator.randint(1, 20) for _ in range(machines)] for _ in range(jobs)]

    def ends_before(job: int, machine: int, moment: str) -> str:
        return f"(<= (+ start{job}_{machine} {length[job][machine]}) {moment})"

    yield "(declare-const deadline Int)"
    for job in range(jobs):
        route = generator.sample(range(machines), machines)
        yield from (f"(declare-const start{job}_{machine} Int)" for machine in route)
        yield f"(assert (>= start{job}_{route[0]} 0))"
        for machine, moment in zip(route, [*(f"start{job}_{m}" for m in route[1:]), "deadline"]):
            yield f"(assert {ends_before(job, machine, moment)})"
    for machine in range(machines):
        for a, b in itertools.combinations(range(jobs), 2):
            yield (f"(assert (or {ends_before(a, machine, f'start{b}_{machine}')} "
                   f"{ends_before(b, machine, f'start{a}_{machine}')}))")
    for slack in (60, 40):
        yield f"(push) (assert (<= deadline {slack * jobs})) (check-sat) (pop)"
