"""`refold run` after a file was added, beside the faster peer's rerun of the whole job."""

from collections.abc import Iterator
from functools import partial

from bench.case import Case
from bench.jobs import CORE, FORMATS
from bench.process import Timing
from bench.results import SPEED_UP, Finding, Measure, Target
from bench.suites.suite import Suite
from bench.units import KIB

SMALL_FILE = 16 * KIB

SMALL = Measure(
    "Update after a new 16 KiB file",
    SPEED_UP,
    targets={CORE: Target(mean_at_least=50), FORMATS: Target(each_at_least=25)},
)
PERCENT = Measure("Update after 1% more input", SPEED_UP, targets={CORE: Target(mean_at_least=10)})
PERCENT_WRITTEN = Measure(
    "Update after 1% more input, output rewritten", SPEED_UP, targets={CORE: Target(mean_at_least=5)}
)


def add_and_update(case: Case, size: int, *, write_output: bool = False) -> Timing:
    case.add_file(size)
    return case.update(write_output=write_output)


def _run(case: Case) -> Iterator[Finding]:
    peer, rerun = case.faster_peer()
    case.settle()
    repeat = case.settings.repeat
    percent = case.workload.size // 100
    timings = [
        (SMALL, repeat(partial(add_and_update, case, SMALL_FILE), quick=True)),
        (PERCENT, repeat(partial(add_and_update, case, percent))),
        (PERCENT_WRITTEN, repeat(partial(add_and_update, case, percent, write_output=True))),
    ]
    case.verify()
    for measure, timing in timings:
        details = {"refold ms": timing.milliseconds, "Rerun ms": rerun.milliseconds}
        yield Finding(measure, rerun.seconds / timing.seconds, {**details, "Faster peer": peer})


UPDATE = Suite("update", "a run after 16 KiB and after 1% more input, beside the faster peer's rerun", _run)
