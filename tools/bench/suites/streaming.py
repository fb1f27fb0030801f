"""Python scripts through `refold streaming`, beside the same scripts around `sort`."""

import shlex
import shutil
import sys
from collections.abc import Iterator

from bench.answers import check_answer
from bench.case import Case
from bench.jobs import BENCH, CORE
from bench.process import Timing, timed
from bench.results import Finding, Measure, Target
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

    def through_refold() -> Timing:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        scripts = ["-mapper", _MAPPER, "-reducer", _REDUCER]
        return timed([case.settings.refold, "streaming", "-input", case.input, "-output", "out", *scripts], folder)

    def through_pipeline() -> Timing:
        cat = "zcat" if case.workload.gzip else "cat"
        pipeline = f"find input ! -type d -exec {cat} {{}} + | {_MAPPER} | LC_ALL=C sort | {_REDUCER}"
        return timed(["bash", "-o", "pipefail", "-c", pipeline], case.folder, stdout=piped)

    ours, theirs = case.settings.interleave(through_refold, through_pipeline)
    check_answer(case.job, folder / "out/part-00000", piped)
    yield Finding(SCRIPTS, theirs.seconds / ours.seconds, {"refold s": ours.seconds, "Pipeline s": theirs.seconds})


STREAMING = Suite("streaming", "Python word count against cat | mapper | sort | reducer", _run, ["wordcount"])
