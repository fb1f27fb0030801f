"""refold beside itself: on more input, on one file, and on more threads."""

from collections.abc import Iterator
from functools import partial

from bench.case import Case
from bench.jobs import CORE
from bench.results import Finding, Measure, Target
from bench.suites.suite import Suite
from bench.suites.updates import SMALL_FILE, add_and_update
from bench.units import MIB

_BUDGET_MIB = 256

TENFOLD_RUN = Measure(
    f"First run on ten times the input, both in {_BUDGET_MIB} MiB",
    "Slow-down",
    targets={CORE: Target(mean_at_most=13)},
)
TENFOLD_PEAK = Measure(
    f"Peak memory on ten times the input, in {_BUDGET_MIB} MiB",
    "Peak",
    " MiB",
    {CORE: Target(each_at_most=_BUDGET_MIB)},
)
TENFOLD_UPDATE = Measure("16 KiB update on ten times the state", "Slow-down", targets={CORE: Target(mean_at_most=1.5)})
ONE_HUGE_FILE = Measure("First run on one file", "Slow-down", targets={CORE: Target(mean_at_most=1.2)})
TWO_THREADS = Measure("First run on 2 threads against 1", "Gain", targets={CORE: Target(mean_at_least=1.8)})


def _tenfold(case: Case) -> Iterator[Finding]:
    interleave = case.settings.interleave
    with case.variant() as base, case.variant(size=10 * case.workload.size) as big:
        both = (base, big)
        small_run, big_run = interleave(*(partial(each.first_run, memory=f"{_BUDGET_MIB}MiB") for each in both))
        for each in both:
            each.settle()
        small_update, big_update = interleave(*(partial(add_and_update, each, SMALL_FILE) for each in both), quick=True)
        for each in both:
            each.verify()
    yield Finding(
        TENFOLD_RUN, big_run.seconds / small_run.seconds, {"1x s": small_run.seconds, "10x s": big_run.seconds}
    )
    yield Finding(TENFOLD_PEAK, big_run.peak_bytes / MIB, {"1x MiB": small_run.peak_bytes / MIB})
    yield Finding(
        TENFOLD_UPDATE,
        big_update.seconds / small_update.seconds,
        {"1x ms": small_update.milliseconds, "10x ms": big_update.milliseconds},
    )


def _one_file(case: Case) -> Iterator[Finding]:
    with case.variant() as spread, case.variant(files=1) as single:
        many, one = case.settings.interleave(spread.first_run, single.first_run)
        spread.verify()
        single.verify()
    yield Finding(ONE_HUGE_FILE, one.seconds / many.seconds, {"Many files s": many.seconds, "One file s": one.seconds})


def _threads(case: Case) -> Iterator[Finding]:
    with case.variant() as alone, case.variant() as paired:
        one, two = case.settings.interleave(partial(alone.first_run, threads=1), partial(paired.first_run, threads=2))
        alone.verify()
        paired.verify()
    yield Finding(TWO_THREADS, one.seconds / two.seconds, {"1 thread s": one.seconds, "2 threads s": two.seconds})


TENFOLD = Suite("tenfold", "the first run in little memory, and a small update, on ten times the input", _tenfold)
ONE_FILE = Suite("one-file", "the first run on one huge file, against the same amount in --files", _one_file)
THREADS = Suite("threads", "the first run on 2 threads against 1", _threads)
