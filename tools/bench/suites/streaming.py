"""Python scripts through `refold streaming`, beside the same scripts around `sort`."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.answers import check_answer
from bench.case import Case
from bench.jobs import BENCH, CORE
from bench.process import Timing, timed
from bench.results import Details, Finding, Measure, Target
from bench.suites.suite import Suite

SCRIPTS = Measure(
    "First run of Python scripts against a sort pipeline", "Gain", targets={CORE: Target(mean_at_least=1.5)}
)

# Isolated (-I), since a PYTHONUNBUFFERED in the environment would swamp what is measured.
_MAPPER, _REDUCER = (
    shlex.join([sys.executable, "-I", str(BENCH / "streaming" / script)]) for script in ("mapper.py", "reducer.py")
)


def _run(case: Case) -> Iterator[Finding]:
    folder = case.folder / "streaming"
    piped = case.folder / "pipeline.tsv"
    pairs = case.folder / "pairs.tsv"
    mapped = f"find input ! -type d -exec {'zcat' if case.workload.gzip else 'cat'} {{}} + | {_MAPPER}"

    def through_refold() -> Timing:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        flags = ["-mapper", _MAPPER, "-reducer", _REDUCER, "--threads", str(case.settings.threads)]
        return timed([case.settings.refold, "streaming", "-input", case.input, "-output", "out", *flags], folder)

    def shell(line: str, stdout: Path | None = None) -> Timing:
        return timed(["bash", "-o", "pipefail", "-c", line], case.folder, stdout=stdout)

    def through_pipeline() -> Timing:
        return shell(f"{mapped} | LC_ALL=C sort | {_REDUCER}", piped)

    def scripts_alone() -> Timing:
        """What no runner can beat: the mapper spread perfectly over the threads, then the one reducer."""
        reducing = shell(f"{_REDUCER} < {pairs.name}").seconds
        return Timing(shell(mapped).seconds / case.settings.threads + reducing)

    shell(f"{mapped} | LC_ALL=C sort", pairs)
    ours, theirs, floor = case.settings.interleave(through_refold, through_pipeline, scripts_alone)
    pairs.unlink()
    check_answer(case.job, folder / "out/part-00000", piped)
    details: Details = {"refold s": ours.seconds, "Pipeline s": theirs.seconds, "Scripts alone s": floor.seconds}
    yield Finding(SCRIPTS, theirs.seconds / ours.seconds, details)


STREAMING = Suite("streaming", "Python word count against cat | mapper | sort | reducer", _run, ["wordcount"])
