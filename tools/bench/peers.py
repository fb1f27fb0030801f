"""Runs a job on DuckDB or Polars, which keep no state and so always compute it whole."""

import sys
from pathlib import Path

from bench.jobs import BENCH, Job
from bench.process import Timing, timed_with_peak


def _duckdb(job: Job, folder: Path, output: Path, threads: int) -> Timing:
    query = (BENCH / "queries" / f"{job.name}.sql").read_text()
    layout = f"FORMAT csv, DELIMITER '{job.separator}', HEADER false, QUOTE ''"
    script = f"SET threads = {threads}; COPY ({query}) TO '{output.relative_to(folder)}' ({layout});"
    program = Path(sys.executable).with_name("duckdb")
    return timed_with_peak([program, "-init", "/dev/null", "-bail", "-c", script], folder)


def _polars(job: Job, folder: Path, output: Path, threads: int) -> Timing:
    command = [sys.executable, str(BENCH / "polars_jobs.py"), job.name, str(output), job.separator]
    return timed_with_peak(command, folder, env={"POLARS_MAX_THREADS": str(threads)})


# Each reads `folder`/input and writes `output`, which lies in `folder`.
PEERS = {"DuckDB": _duckdb, "Polars": _polars}
