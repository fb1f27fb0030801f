"""Has Spark run refold's tasks. `refold run --spark` starts it through spark-submit.

Its argument is a folder, in which refold puts 0.request, 1.request and so on. A request is JSON:
{"command": [...], "numbers": [...]} for a round of tasks, or null to stop. The reply to a round is
empty if every task succeeded, and otherwise says why not.
"""

import itertools
import json
import re
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from pyspark import SparkContext, TaskContext


def run_task(command: list[str], number: int) -> None:
    """Runs on an executor. It raises on any failure, so that Spark tries the task again."""
    arguments = [*command, "--number", str(number), "--threads", str(TaskContext.get().cpus())]
    place = f"task {number} on {socket.gethostname()}"
    try:
        task = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
    except OSError as error:
        fix = "put refold at the same path on every machine"
        raise RuntimeError(f"{place} could not start: {error}; {fix}") from None
    if task.returncode < 0:
        raise RuntimeError(f"{place} was killed by signal {-task.returncode}")
    if task.returncode > 0:
        raise RuntimeError(f"{place} failed: {task.stderr.strip()}")


def run_round(spark: SparkContext, command: list[str], numbers: list[int]) -> str:
    try:
        spark.parallelize(numbers, len(numbers)).foreach(partial(run_task, command))
    except Exception as error:  # Whatever it is, refold is the one to report it.
        trace = str(error)
        cause = re.search("RuntimeError: (.+)", trace) or re.search("Exception: (.+)", trace)
        return cause[1] if cause else f"its driver failed with {error!r}"
    return ""


def serve(spark: SparkContext, folder: Path) -> None:
    for turn in itertools.count():
        path = folder / f"{turn}.request"
        while not path.exists():
            time.sleep(0.02)
        request = json.loads(path.read_bytes())
        if request is None:
            return
        reply = path.with_suffix(".staged")
        reply.write_text(run_round(spark, request["command"], request["numbers"]), "utf-8")
        reply.rename(path.with_suffix(".reply"))


if __name__ == "__main__":
    with SparkContext() as context:
        serve(context, Path(sys.argv[1]))
