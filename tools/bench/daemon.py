"""`refold watch` on a case of its own."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bench.answers import check_answer
from bench.case import Case
from bench.process import BenchError
from bench.units import KIB

_PATIENCE_SECONDS = 300


class Daemon:
    def __init__(self, case: Case, process: subprocess.Popen[bytes], log: Path) -> None:
        self.case = case
        self._process = process
        self._log = log
        self._proc = Path("/proc", str(process.pid))
        listening = re.compile(r"listening on http://(\S+)")
        self.wait_until(lambda: "generation" in log.read_text() and listening.search(log.read_text()) is not None)
        self.address: str = listening.findall(log.read_text())[0]
        self.job_path = f"/v1/jobs/{case.spec.stem}"
        self._connection = http.client.HTTPConnection(self.address)

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str) -> tuple[int, bytes]:
        self._connection.request("GET", path)
        response = self._connection.getresponse()
        return response.status, response.read()

    def status(self) -> Any:
        return json.loads(self.get(self.job_path)[1])

    def wait_until(self, condition: Callable[[], bool], interval: float = 0.0005) -> float:
        """Returns the seconds that it took."""
        started = time.perf_counter()
        while not condition():
            if self._process.poll() is not None or time.perf_counter() - started > _PATIENCE_SECONDS:
                raise BenchError(f"the daemon ended, or never caught up: {self._log.read_text()[-600:]}")
            time.sleep(interval)
        return time.perf_counter() - started

    def wait_for_key(self, key: str) -> None:
        self.wait_until(lambda: self.get(f"{self.job_path}/keys/{key}")[0] == http.client.OK)

    def cpu_seconds(self) -> float:
        # Linux's number for a process's CPU clock, as clock_getcpuclockid makes it.
        return time.clock_gettime((~self._process.pid << 3) | 2)

    def memory_mib(self, field: str) -> float:
        """Of /proc/PID/status: VmRSS now, or VmHWM at its peak."""
        return int(re.findall(rf"{field}:\s*(\d+)", (self._proc / "status").read_text())[0]) / KIB

    def open_files(self) -> int:
        return len(list((self._proc / "fd").iterdir()))

    def check_result(self) -> None:
        """Compares what the daemon has stored with a peer's answer. No `run` gets to mend it first."""
        scanned = self.case.folder / "scanned.tsv"
        self.case.refold("scan", self.case.spec, stdout=scanned)
        peer = self.case.settings.peers[0]
        self.case.run_peer(peer)
        check_answer(self.case.job, scanned, self.case.peer_output(peer))


@contextmanager
def watching(shared: Case) -> Iterator[Daemon]:
    """Starts from a stored first run, with default settings and an output file to keep current."""
    with shared.variant() as case:
        case.first_run()
        case.settle()
        log = case.folder / "daemon.log"
        limits = ["--threads", str(case.settings.threads), "--memory", case.settings.memory or "1GiB"]
        command = [case.settings.refold, "watch", case.spec, "--output", case.output, "--listen", "127.0.0.1:0"]
        with log.open("wb") as errors, subprocess.Popen([*map(str, command), *limits], stderr=errors) as process:
            try:
                with closing(Daemon(case, process, log)) as daemon:
                    yield daemon
            finally:
                process.terminate()
