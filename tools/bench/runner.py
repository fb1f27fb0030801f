"""Runs the chosen suites on the chosen jobs, and notes what they ran on."""

import platform
import re
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bench.case import Case
from bench.data.workload import Workload
from bench.jobs import Job
from bench.markdown import figure
from bench.process import BenchError
from bench.results import Results, Row
from bench.settings import Settings
from bench.suites.suite import Suite


def _version(program: Path) -> str:
    return subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout.strip()


def describe_machine(settings: Settings) -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    duckdb = _version(Path(sys.executable).with_name("duckdb")).partition(" ")[0]
    return {
        "Date": datetime.now(UTC).date().isoformat(),
        "Machine": f"{processor[1] if processor else platform.machine()}, {settings.threads} threads",
        "Programs": f"{_version(settings.refold)}, DuckDB {duckdb}, Polars {pl.__version__}",
        "Times": f"whole processes, {settings.statistic} of {settings.repeats}, "
        f"or of {settings.quick_repeats} for those that take milliseconds; "
        "a peer that is far behind the other runs once",
    }


def run_suites(settings: Settings, job: Job, workload: Workload, suites: Sequence[Suite], results: Results) -> None:
    """Adds to `results`. A suite that fails is noted there, and the next starts from a new case."""
    with ExitStack() as scratch:
        case = None
        for suite in suites:
            if suite.only_jobs is not None and job.name not in suite.only_jobs:
                continue
            place = f"{job.name} ({workload.label})"
            try:
                case = case or scratch.enter_context(Case(settings, job, workload))
                for finding in suite.run(case):
                    results.rows.append(Row(workload.label, job.name, job.group, finding))
                    measure = finding.measure
                    print(f"{place}: {measure.title}: {figure(finding.value)}{measure.unit}", file=sys.stderr)
            except Exception as error:
                if not isinstance(error, BenchError):
                    traceback.print_exc()
                results.failures.append(f"{suite.name}, {place}: {' '.join(str(error).split())}")
                print(f"FAILED: {results.failures[-1]}", file=sys.stderr)
                scratch.close()
                case = None
