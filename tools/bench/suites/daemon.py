"""`refold watch` on word count. --scale shortens them all; a shortened one is given no verdict."""

import itertools
import random
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from urllib.parse import quote

from bench.case import Case
from bench.daemon import Daemon, watching
from bench.jobs import CORE
from bench.process import BenchError
from bench.results import Details, Finding, Measure, Target
from bench.suites.suite import Suite
from bench.units import KIB, MIB

_RATE = 50 * MIB
_PIECE = 256 * KIB
_APPENDS_A_SAMPLE = 10

_WRK_SCRIPT = """
local requests, at = {}, 0
function init()
  for path in io.lines("paths.txt") do requests[#requests + 1] = wrk.format("GET", path) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def _scaled(case: Case, count: int, least: int = 1) -> int:
    return max(least, round(count * case.settings.scale))


def _measure(case: Case, title: str, heading: str, unit: str, target: Target) -> Measure:
    return Measure(f"Daemon: {title}", heading, unit, {CORE: target} if case.settings.scale >= 1 else {})


def _input_file(case: Case, name: str) -> Path:
    return case.input / case.job.streams[0].file_name.format(name)


def _append_and_time(daemon: Daemon, log: FileIO, word: str) -> float:
    """Milliseconds from appending a line with a new word until the API has that word."""
    line = f"{word} ".encode() + daemon.case.new_lines.take(1)
    started = time.perf_counter()
    log.write(line)
    daemon.wait_for_key(word)
    return (time.perf_counter() - started) * 1000


def _latency(case: Case) -> Iterator[Finding]:
    count = _scaled(case, 1000, least=100)
    pauses = random.Random(case.workload.seed)
    with watching(case) as daemon, FileIO(_input_file(daemon.case, "live"), "a") as log:
        times = []
        for number in range(count):
            time.sleep(pauses.uniform(0, 0.02))
            times.append(_append_and_time(daemon, log, f"marker{number}"))
        details: Details = {"Lines": count, "Keys": daemon.status()["keys_total"], "Highest ms": max(times)}
        daemon.check_result()
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    for percent, most in ((50, 25), (99, 100)):
        title = f"from an append to the API, p{percent}"
        yield Finding(
            _measure(case, title, "Time", " ms", Target(each_at_most=most)), percentiles[percent - 1], details
        )


def _flood(case: Case) -> Iterator[Finding]:
    seconds = _scaled(case, 60)
    with watching(case) as daemon, FileIO(_input_file(daemon.case, "live"), "a") as log:
        pieces = itertools.cycle([daemon.case.new_lines.take(_PIECE) for _ in range(256)])
        written, lag = 0, 0.0
        started = time.perf_counter()
        while written < seconds * _RATE:
            # Text that repeats exactly would not be mapped again.
            written += log.write(f"at{written} ".encode() + next(pieces))
            if (ahead := started + written / _RATE - time.perf_counter()) > 0:
                time.sleep(ahead)
                lag = max(lag, daemon.status()["lag_seconds"])
        rate = written / (time.perf_counter() - started) / MIB
        behind = _append_and_time(daemon, log, "marker") / 1000
        details: Details = {"Written MiB/s": rate, "Highest lag s": lag, "Peak MiB": daemon.memory_mib("VmHWM")}
        details["CPU s"] = daemon.cpu_seconds()
        daemon.check_result()
    title = f"behind after {seconds} s of appends to one file at 50 MiB/s"
    yield Finding(_measure(case, title, "Time", " s", Target(each_at_most=5)), behind, details)


def _burst(case: Case) -> Iterator[Finding]:
    count = _scaled(case, 20_000)
    with watching(case) as daemon:
        texts = [daemon.case.new_lines.take(KIB) for _ in range(count)]
        expected = daemon.status()["bytes"] + sum(map(len, texts))
        started = time.perf_counter()
        for number, text in enumerate(texts):
            _input_file(daemon.case, f"burst-{number:06}").write_bytes(text)
        details: Details = {"Writing s": time.perf_counter() - started}
        behind = daemon.wait_until(lambda: daemon.status()["bytes"] == expected, interval=0.005)
        details["Peak MiB"] = daemon.memory_mib("VmHWM")
        daemon.check_result()
    title = f"behind after a burst of {count:,} files"
    yield Finding(_measure(case, title, "Time", " s", Target(each_at_most=5)), behind, details)


def _lookups(case: Case) -> Iterator[Finding]:
    if not shutil.which("wrk"):
        raise BenchError("wrk is not installed")
    with watching(case) as daemon:
        folder = daemon.case.folder
        rows = daemon.case.output.read_text().splitlines()
        chosen = random.Random(case.workload.seed).sample(rows, min(len(rows), 100_000))
        paths = [f"{daemon.job_path}/keys/{quote(row.split()[0], safe='')}" for row in chosen]
        if f'"count":{chosen[0].split()[1]}}}'.encode() not in daemon.get(paths[0])[1]:
            raise BenchError(f"the API does not give {chosen[0]!r}")
        (folder / "paths.txt").write_text("\n".join(paths) + "\n")
        (folder / "lookups.lua").write_text(_WRK_SCRIPT)
        command = [
            "wrk",
            "-t1",
            "-c32",
            f"-d{_scaled(case, 10, least=2)}s",
            "-slookups.lua",
            f"http://{daemon.address}",
        ]
        report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise BenchError(f"some lookups failed: {report}")
    rate = float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])
    measure = _measure(case, "lookups of random keys over HTTP", "Rate", "/s", Target(each_at_least=20_000))
    yield Finding(measure, rate, {"Distinct keys": len(paths)})


def _rest(case: Case) -> Iterator[Finding]:
    seconds = _scaled(case, 65)  # with one rescan
    with watching(case) as daemon:
        time.sleep(1)
        before = daemon.cpu_seconds()
        time.sleep(seconds)
        memory = daemon.memory_mib("VmRSS")
        percent = max((daemon.cpu_seconds() - before) / seconds * 100, 0.001)
    measure = _measure(case, f"idle for {seconds} s", "Share of a core", "%", Target(each_at_most=1))
    yield Finding(measure, percent, {"Memory MiB": memory})


@dataclass(frozen=True)
class _Stretch:
    latency_ms: float
    memory_mib: float
    open_files: float


def _append_for_a_stretch(daemon: Daemon, log: FileIO, numbers: Sequence[int]) -> _Stretch:
    """The medians. The writer waits for the API after every tenth line."""
    samples = []
    for number in numbers:
        for _ in range(_APPENDS_A_SAMPLE - 1):
            log.write(daemon.case.new_lines.take(1))
        latency = _append_and_time(daemon, log, f"marker{number}")
        samples.append((latency, daemon.memory_mib("VmRSS"), daemon.open_files()))
    return _Stretch(*map(statistics.median, zip(*samples, strict=True)))


def _endurance(case: Case) -> Iterator[Finding]:
    size = _scaled(case, 10_000 // _APPENDS_A_SAMPLE)
    with watching(case) as daemon, FileIO(_input_file(daemon.case, "live"), "a") as log:
        tenths = [_append_for_a_stretch(daemon, log, range(n * size, (n + 1) * size)) for n in range(10)]
        generations = daemon.status()["generation"]
        daemon.check_result()
        state = daemon.case.state_bytes()
        fresh = daemon.case.folder / "fresh"
        daemon.case.refold("run", daemon.case.spec, "--state", fresh)
        fresh_state = sum(path.stat().st_size for path in fresh.rglob("*") if path.is_file())
    after = f"after {10 * size * _APPENDS_A_SAMPLE:,} appends"
    # The first tenth fills the caches.
    early, late = tenths[1], tenths[-1]
    for what, first, last in (
        ("latency in ms", early.latency_ms, late.latency_ms),
        ("memory in MiB", early.memory_mib, late.memory_mib),
        ("open files", early.open_files, late.open_files),
    ):
        measure = _measure(case, f"{what} {after}", "Growth", "x", Target(each_at_most=1.5))
        yield Finding(measure, last / first, {"Second tenth": first, "Last tenth": last})
    measure = _measure(case, f"state with its feed {after}", "Of a first run's", "x", Target(each_at_most=2))
    yield Finding(measure, state / fresh_state, {"MiB": state / MIB, "Generations": generations})


SUITES = [
    Suite(name, f"the daemon: {summary}", run, {"wordcount"})
    for name, summary, run in (
        ("latency", "from an append until the API shows it", _latency),
        ("flood", "a minute of appends at 50 MiB/s", _flood),
        ("burst", "20,000 new files at once", _burst),
        ("lookups", "key lookups per second over HTTP, with wrk", _lookups),
        ("rest", "CPU while nothing happens", _rest),
        ("endurance", "latency, memory, open files and state over 100,000 appends", _endurance),
    )
]
