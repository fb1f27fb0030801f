"""The first run, from no state to a durable state and an output file, beside the peers."""

from collections.abc import Iterator

from bench.case import Case
from bench.jobs import CORE, FORMATS
from bench.results import SPEED_UP, Details, Finding, Measure, Target
from bench.suites.suite import Suite
from bench.units import MIB

SPEED = Measure(
    "First run",
    SPEED_UP,
    targets={CORE: Target(mean_at_least=2, each_at_least=1), FORMATS: Target(mean_at_least=1.5, each_at_least=1)},
)
STATE = Measure("State on disk", "State / input", targets={CORE: Target(each_at_most=1.5)})
PEAK = Measure("Peak memory of the first run", "refold", " MiB", {CORE: Target(each_at_most=1024)})

# A peer this far behind the other in the first round is not run again.
_HOPELESS = 1.3


def _run(case: Case) -> Iterator[Finding]:
    settings = case.settings
    ours = [case.first_run()]
    first_round = case.peer_timings()
    cutoff = _HOPELESS * min(timing.seconds for timing in first_round.values())
    contenders = [name for name, timing in first_round.items() if timing.seconds <= cutoff]
    for _ in range(settings.repeats - 1):
        ours.append(case.first_run())
        for name in contenders:
            case.run_peer(name)
    case.verify()

    refold = settings.summarize(ours)
    peers = case.peer_timings()
    times: Details = {f"{name} s": timing.seconds for name, timing in {"refold": refold, **peers}.items()}
    yield Finding(SPEED, case.faster_peer()[1].seconds / refold.seconds, times)
    peaks: Details = {f"{name} MiB": timing.peak_bytes / MIB for name, timing in peers.items()}
    yield Finding(PEAK, refold.peak_bytes / MIB, peaks)
    state = case.state_bytes()
    yield Finding(STATE, state / case.workload.size, {"State MiB": state / MIB})


FIRST_RUN = Suite("first", "the first run beside the peers; peak memory; the state's size", _run)
