"""Runs and times whole processes."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A program failed or gave a wrong answer, so its time means nothing."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int = 0

    @property
    def milliseconds(self) -> float:
        return self.seconds * 1000


def timed(
    command: Command, folder: Path, *, stdout: Path | None = None, env: Mapping[str, str] | None = None
) -> Timing:
    with (stdout or Path(os.devnull)).open("wb") as output:
        started = time.perf_counter()
        process = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            check=False,
        )
        seconds = time.perf_counter() - started
    if process.returncode != 0:
        complaint = process.stderr.decode(errors="replace").strip()[-600:]
        raise BenchError(f"{shlex.join(map(str, command))[:300]} exited with {process.returncode}: {complaint}")
    return Timing(seconds)


def timed_with_peak(command: Command, folder: Path, *, env: Mapping[str, str] | None = None) -> Timing:
    """Asks GNU time for the peak RSS: the figure for a direct child starts at this process's own."""
    with tempfile.NamedTemporaryFile("r") as report:
        timing = timed(["time", "--format=%M", f"--output={report.name}", *command], folder, env=env)
        return Timing(timing.seconds, int(report.read()) * 1024)
