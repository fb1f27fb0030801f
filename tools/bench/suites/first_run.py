"""The first run, from no state to a durable state and an output file, beside the peers."""

from collections.abc import Iterator

from bench.case import Case
from bench.jobs import CORE, FORMATS
from bench.results import Finding, Measure, Target
from bench.suites.suite import Suite
from bench.units import MIB

SPEED = Measure(
    "First run",
    "Speed-up",
    targets={CORE: Target(mean_at_least=2, each_at_least=1), FORMATS: Target(mean_at_least=1.5, each_at_least=1)},
)
STATE = Measure("State on disk", "State / input", targets={CORE: Target(each_at_most=1.5)})

# A peer this far behind the other in the first round is not run again.
_HOPELESS = 1.3


def _run(case: Case) -> Iterator[Finding]:
    settings = case.settings
    ours = [case.first_run()]
    theirs = {name: [case.run_peer(name)] for name in settings.peers}
    for name in theirs:
        case.check_against(name)
    cutoff = _HOPELESS * min(timings[0].seconds for timings in theirs.values())
    for _ in range(settings.repeats - 1):
        ours.append(case.first_run())
        for name, timings in theirs.items():
            if timings[0].seconds <= cutoff:
                timings.append(case.run_peer(name))

    refold = settings.summarize(ours)
    peers = {name: settings.summarize(timings) for name, timings in theirs.items()}
    everyone = {"refold": refold, **peers}
    details: dict[str, float | str] = {f"{name} s": timing.seconds for name, timing in everyone.items()}
    details |= {f"{name} peak MiB": timing.peak_bytes / MIB for name, timing in everyone.items()}
    yield Finding(SPEED, min(timing.seconds for timing in peers.values()) / refold.seconds, details)
    state = case.state_bytes()
    yield Finding(STATE, state / case.workload.size, {"State MiB": state / MIB})


FIRST_RUN = Suite("first", "the first run beside the peers; peak memory; the state's size", _run)
