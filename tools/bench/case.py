"""One job on one workload, set up in a scratch folder as a user would have it."""

import re
import shutil
import tempfile
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from bench.answers import check_answer
from bench.data.files import FileWriter, cached_input
from bench.data.workload import Workload
from bench.jobs import CORE, JOBS, Job
from bench.peers import PEERS
from bench.process import Command, Timing, timed, timed_with_peak
from bench.settings import Settings
from bench.units import MIB

_SETTLE_SECONDS = 1.2


def _copy_spec(job: Job, folder: Path) -> Path:
    """Copies a spec so that it reads ./input and names no output file.

    With --input instead, a run that names no output file would print the whole result.
    """
    text = re.sub(r"samples/[\w-]+", "input", job.spec.read_text())
    if job.group == CORE:
        text = re.sub(r"^output:.*\n(?:[ \t].*\n)*", "", text, flags=re.MULTILINE)
    copy = folder / job.spec.name
    copy.write_text(text)
    return copy


def _read_through(folder: Path) -> None:
    """Input that was generated long ago may have left the page cache, at the cost of whoever runs first."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb", buffering=0) as file:
                while file.read(MIB):
                    pass


class Case:
    """The folder has the spec, input/ with links to the cached files, the state and the outputs.

    A job's suites share one case, so a suite may find a state there, and files that others added.
    """

    def __init__(self, settings: Settings, job: Job, workload: Workload) -> None:
        self.settings = settings
        self.job = job
        self.workload = workload
        cached = cached_input(job.name, job.streams, workload, settings.work)
        _read_through(cached)
        self._scratch = tempfile.TemporaryDirectory(dir=settings.work, prefix=f"scratch-{job.name}-")
        self.folder = Path(self._scratch.name)
        self.input = self.folder / "input"
        self.state = self.folder / ".refold"
        self.output = self.folder / "refold.tsv"
        shutil.copytree(cached, self.input, copy_function=lambda source, link: Path(link).symlink_to(source))
        self.spec = _copy_spec(job, self.folder)
        if job.upstream:
            _copy_spec(JOBS[job.upstream], self.folder)
        self._files_added = 0
        self._verified = False
        self._peer_timings: dict[str, list[Timing]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def variant(self, *, size: int | None = None, files: int | None = None) -> "Case":
        """A case of its own for the same job, for a `with` statement. One peer checks its answers."""
        workload = replace(self.workload, size=size or self.workload.size, files=files or self.workload.files)
        return Case(replace(self.settings, peers=self.settings.peers[:1]), self.job, workload)

    def refold(self, *arguments: str | Path, stdout: Path | None = None) -> Timing:
        return timed([self.settings.refold, *arguments], self.folder, stdout=stdout)

    def first_run(self, *, threads: int | None = None, memory: str | None = None) -> Timing:
        """Computes the job from no state, and writes the output file."""
        shutil.rmtree(self.state, ignore_errors=True)
        self.output.unlink(missing_ok=True)
        self._verified = False
        return timed_with_peak([*self._run_command(threads, memory), "--output", self.output], self.folder)

    def update(self, *, write_output: bool = False) -> Timing:
        output: Command = ["--output", self.output] if write_output else []
        return timed([*self._run_command(), *output], self.folder)

    def settle(self) -> None:
        """Leaves a current state that has seen every input at an age when its stat can be trusted."""
        newest = max(path.stat().st_ctime for path in self.input.rglob("*"))
        time.sleep(max(0, newest + _SETTLE_SECONDS - time.time()))
        self.update()

    def add_file(self, size: int) -> Path:
        """Writes a file of new lines, whose keys come from the same population as the stored ones."""
        self._files_added += 1
        self._verified = False
        return self.new_lines.write(self.input, f"added-{self._files_added:06}", size)

    @cached_property
    def new_lines(self) -> FileWriter:
        return FileWriter(self.job.streams[0], self.workload, "additions")

    def run_peer(self, name: str) -> Timing:
        self.peer_output(name).unlink(missing_ok=True)
        timing = PEERS[name](self.job, self.folder, self.peer_output(name), self.settings.threads)
        # Times on an input that has grown would flatter refold's updates.
        if self._files_added == 0 or name not in self._peer_timings:
            self._peer_timings.setdefault(name, []).append(timing)
        return timing

    def peer_timings(self) -> dict[str, Timing]:
        """What each peer takes for the whole job. Runs those that have not run yet."""
        for name in self.settings.peers:
            if name not in self._peer_timings:
                self.run_peer(name)
        return {name: self.settings.summarize(timings) for name, timings in self._peer_timings.items()}

    def faster_peer(self) -> tuple[str, Timing]:
        return min(self.peer_timings().items(), key=lambda peer: peer[1].seconds)

    def verify(self) -> None:
        """Brings the output file up to date, and checks it against the peers on today's input."""
        if self._verified:
            return
        self.update(write_output=True)
        if self._files_added == 0:
            peers = list(self.peer_timings())
        else:
            peers = [self.faster_peer()[0] if self._peer_timings else self.settings.peers[0]]
            self.run_peer(peers[0])
        for name in peers:
            check_answer(self.job, self.output, self.peer_output(name))
        self._verified = True

    def state_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.state.rglob("*") if path.is_file())

    def peer_output(self, name: str) -> Path:
        return self.folder / f"{name}.tsv"

    def _run_command(self, threads: int | None = None, memory: str | None = None) -> Command:
        memory = memory or self.settings.memory
        limits = ["--threads", str(threads or self.settings.threads), *(["--memory", memory] if memory else [])]
        return [self.settings.refold, "run", self.spec, *limits]
