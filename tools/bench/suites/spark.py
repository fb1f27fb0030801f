"""`refold run --spark` beside the same job as a native DataFrame query, on one small Spark cluster."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.answers import check_answer
from bench.case import Case
from bench.jobs import BENCH
from bench.process import Timing, timed
from bench.results import Details, Finding, Measure
from bench.suites.suite import Suite
from bench.units import MIB

SHARDS = 4
MASTER = "local-cluster[2,1,1024]"
NO_WEB_PAGE = "spark.ui.enabled=false"

FIRST = Measure("First run on Spark, against a DataFrame query", "Gain")
PERCENT = Measure("Update on Spark after 1% more input, against the query's rerun", "Gain")
RATES = Measure(f"First run on {SHARDS} shards with one thread and no Spark", "Input rate", " MiB/s")


def _refold(case: Case, *flags: str) -> Timing:
    return case.refold("run", case.spec, "--shards", str(SHARDS), "--output", case.output, *flags)


def _afresh(case: Case, *flags: str) -> Timing:
    shutil.rmtree(case.state, ignore_errors=True)
    return _refold(case, *flags)


def _native(case: Case) -> Timing:
    """Its output is a folder of parts in key order; joining them is not timed."""
    parts = case.folder / "parts"
    shutil.rmtree(parts, ignore_errors=True)
    submit = [str(Path(os.environ["SPARK_HOME"], "bin/spark-submit")), "--master", MASTER, "--conf", NO_WEB_PAGE]
    submit += ["--conf", f"spark.sql.shuffle.partitions={SHARDS}"]
    timing = timed([*submit, BENCH / "spark_jobs.py", case.job.name, case.input, parts], case.folder)
    with case.peer_output("Spark").open("wb") as whole:
        for part in sorted(parts.glob("part-*")):
            whole.write(part.read_bytes())
    check_answer(case.job, case.output, case.peer_output("Spark"))
    return timing


def _rates(case: Case) -> Finding:
    """What one core does in each stage, for estimates."""
    seconds = _afresh(case, "--threads", "1").seconds
    case.verify()
    history = case.folder / "history.json"
    case.refold("inspect", "history", case.spec, "--json", stdout=history)
    update = json.loads(history.read_text())["updates"][-1]
    size = case.workload.size
    case.output.unlink()
    writing = _refold(case, "--threads", "1").seconds
    details: Details = {
        "Map MiB/s": size / MIB / update["map"],
        "Shard tasks MiB/s": size / MIB / update["reduce"],
        "Output MiB/s": case.output.stat().st_size / MIB / writing,
        "State per input byte": case.state_bytes() / size,
    }
    return Finding(RATES, size / MIB / seconds, details)


def _run(shared: Case) -> Iterator[Finding]:
    on_spark = ["--spark", MASTER, "--spark-conf", NO_WEB_PAGE]
    # A case of its own, since later runs would keep the shards.
    with shared.variant() as case:

        def add_and_update() -> Timing:
            case.add_file(case.workload.size // 100)
            return _refold(case, *on_spark)

        yield _rates(case)
        for measure, through_refold in ((FIRST, partial(_afresh, case, *on_spark)), (PERCENT, add_and_update)):
            ours, theirs = case.settings.interleave(through_refold, partial(_native, case))
            details: Details = {"refold s": ours.seconds, "DataFrame s": theirs.seconds}
            yield Finding(measure, theirs.seconds / ours.seconds, details)


SPARK = Suite(
    "spark",
    "on Apache Spark, beside a native DataFrame query; not part of all",
    _run,
    ["wordcount", "dedupe", "average"],
    only_by_name=True,
)
