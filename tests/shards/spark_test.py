"""Runs jobs on a real Spark and on one machine, and compares. tools/scripts/spark-test starts it."""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CORE_JOBS = ["wordcount", "callers", "dedupe", "sort", "average", "dwell"]
JOBS = ["scripted", *CORE_JOBS, "orders"]
ON_SPARK = ["--spark", "local-cluster[2,1,1024]", "--shards", "3", "--spark-conf", "spark.ui.enabled=false"]
DEADLINE_SECONDS = 900

# It passes lines through. Marker files have it kill the task that runs it, once, or hang.
SCRIPT = """
head -c 20
if rm "kill-$1" 2>/dev/null; then kill -KILL "$PPID"; fi
if mv "hang-$1" hanging 2>/dev/null; then sleep 900; fi
cat
"""
SCRIPTED = """
input: samples/scripted
mapper: {type: exec, command: [sh, pass.sh, map]}
reducer: {type: exec, command: [sh, pass.sh, reduce], per_key: true}
output: out/scripted.tsv
"""


def descendants(pid):
    with contextlib.suppress(OSError):
        for children in list(Path(f"/proc/{pid}/task").glob("*/children")):
            with contextlib.suppress(OSError):
                for child in map(int, children.read_text().split()):
                    yield child
                    yield from descendants(child)


def words_of(pid):
    return Path(f"/proc/{pid}/cmdline").read_text().split("\0")


class Trial:
    """The jobs' specs and inputs in one folder, and copies of the specs in one/ for one machine."""

    def __init__(self, refold, folder, lines_per_file):
        self.refold, self.folder, self.lines_per_file = refold, folder, lines_per_file
        self.random = random.Random(9)
        self.files_added = 0
        self.inputs = folder / "samples"
        for job in CORE_JOBS:
            shutil.copytree(PROJECT / "tests/data/hadoop-answers" / job / "input", self.inputs / job)
        shutil.copytree(self.inputs / "callers", self.inputs / "scripted")
        shutil.copytree(PROJECT / "configs/samples/orders", self.inputs / "orders")
        for table in ("orders", "customers"):
            shutil.copy(self.inputs / f"orders/{table}.csv", self.inputs / f"orders/{table}-2.csv")
        for place in (folder, folder / "one"):
            place.mkdir(exist_ok=True)
            (place / "pass.sh").write_text(SCRIPT)
            for job in JOBS:
                spec = SCRIPTED if job == "scripted" else (PROJECT / f"configs/{job}.yaml").read_text()
                (place / f"{job}.yaml").write_text(re.sub(r"(samples/orders/\w+)\.csv", r"\1*.csv", spec))
        (folder / "one/samples").symlink_to(self.inputs)

    def files(self, job):
        """Those of some size, largest first."""
        paths = (path for path in sorted((self.inputs / job).iterdir()) if path.read_bytes().count(b"\n") > 2)
        return sorted(paths, key=lambda path: -path.stat().st_size)

    def add(self):
        self.files_added += 1
        for job in JOBS:
            model = next(path for path in self.files(job) if not path.name.startswith("customers"))
            first, *lines = (line + b"\n" for line in model.read_bytes().splitlines())
            drawn = self.random.choices(lines, k=self.lines_per_file)
            model.with_stem(f"{model.stem}-added{self.files_added}").write_bytes(b"".join([first, *drawn]))

    def edit(self):
        for job in JOBS:
            path = self.files(job)[0]
            lines = path.read_bytes().splitlines(keepends=True)
            lines[len(lines) // 2 : len(lines) // 2 + 2] = lines[1:2]
            path.write_bytes(b"".join(lines))

    def delete(self):
        for job in JOBS:
            self.files(job)[-1].unlink()

    def start(self, *flags, folder=None, env=None):
        command = [self.refold, "run", *(f"{job}.yaml" for job in JOBS), "--json", "--quiet", "--memory=64MiB", *flags]
        return subprocess.Popen(command, cwd=folder or self.folder, env=env, stdout=subprocess.PIPE)

    def finish(self, run):
        try:
            printed, _ = run.communicate(timeout=DEADLINE_SECONDS)
        finally:
            run.kill()
        assert run.returncode == 0, f"{run.args} exited with {run.returncode}"
        return [json.loads(line) for line in printed.splitlines()]

    def ask(self, *arguments):
        return subprocess.run([self.refold, *arguments], cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout

    def check(self, step, run):
        """Waits for a run on Spark, which must have done what one machine does."""
        reports = self.finish(run)
        expected = self.finish(self.start(folder=self.folder / "one"))
        for report, single in zip(reports, expected, strict=True):
            assert report["shards_updated"] > 0, report
            for figure in ("files", "keys_changed", "keys_total", "counters"):
                assert report[figure] == single[figure], f"{step}: {report} on Spark, but {single}"
        outputs = list((self.folder / "one/out").iterdir())
        assert len(outputs) == len(JOBS)
        for output in outputs:
            assert (self.folder / "out" / output.name).read_bytes() == output.read_bytes() != b"", output.name
        print(f"ok: {step}", flush=True)


def first_run_with_killed_tasks(trial):
    markers = [trial.folder / "kill-map", trial.folder / "kill-reduce"]
    for marker in markers:
        marker.touch()
    trial.check("a first run, with a map task and a shard task killed midway", trial.start(*ON_SPARK))
    assert not any(marker.exists() for marker in markers), "a task was not killed"


def killed_driver(trial, victim, *flags):
    """Kills `victim(pid of refold)` while one shard's task hangs, and runs again."""
    before = trial.ask("scan", "scripted.yaml")
    (trial.folder / "hang-reduce").touch()
    run = trial.start(*ON_SPARK)
    try:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not (trial.folder / "hanging").exists():
            assert run.poll() is None and time.monotonic() < deadline, "the task never hung"
            time.sleep(0.05)
        (trial.folder / "hanging").unlink()
        os.kill(victim(run.pid), signal.SIGKILL)
        # Only the first job is to meet the fault; the others are left for the next run.
        time.sleep(0.5)
        run.terminate()
        assert run.wait(DEADLINE_SECONDS) != 0
    finally:
        run.kill()
    assert trial.ask("scan", "scripted.yaml") == before, "half an update shows"
    return trial.start(*ON_SPARK, *flags)


def spark_driver(refold):
    return next(pid for pid in descendants(refold) if "org.apache.spark.deploy.SparkSubmit" in words_of(pid))


def kill_tasks_as_they_write(run):
    """Kills one task in each round, if it catches one with its output open. Returns the job and kind of each."""
    killed = {}
    deadline = time.monotonic() + DEADLINE_SECONDS
    while run.poll() is None and time.monotonic() < deadline:
        time.sleep(0.005)
        for pid in descendants(run.pid):
            with contextlib.suppress(OSError, ValueError):
                _, command, round_folder, *_ = words_of(pid)
                if command != "task" or round_folder in killed:
                    continue
                files = " ".join(str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir())
                if ".runs" in files or "/shards/" in files:
                    os.kill(pid, signal.SIGKILL)
                    killed[round_folder] = (Path(round_folder).parts[-4], "map" if ".runs" in files else "shard")
    return sorted(killed.values())


def idle_run(trial):
    without_spark = {**os.environ, "SPARK_HOME": "", "PATH": "/usr/bin:/bin"}
    reports = trial.finish(trial.start(*ON_SPARK, env=without_spark))
    assert [report["shards_updated"] for report in reports] == [0] * len(JOBS)
    print("ok: with no change, Spark is not needed", flush=True)


def short_test(trial):
    first_run_with_killed_tasks(trial)
    trial.add()
    trial.edit()
    trial.delete()
    trial.check("an add, an edit and a delete, after refold was killed", killed_driver(trial, lambda pid: pid))
    idle_run(trial)


def long_test(trial):
    first_run_with_killed_tasks(trial)
    for _ in range(3):
        trial.add()
    run = trial.start(*ON_SPARK)
    killed = kill_tasks_as_they_write(run)
    trial.check(f"adds, with these tasks killed as they wrote: {killed}", run)
    assert {kind for job, kind in killed if job != "scripted"} == {"map", "shard"}
    trial.edit()
    trial.check("edits, after refold was killed", killed_driver(trial, lambda pid: pid))
    trial.delete()
    eager = ["speculation=true", "speculation.quantile=0.1", "speculation.multiplier=1", "speculation.interval=10ms"]
    run = killed_driver(trial, spark_driver, *(f"--spark-conf=spark.{setting}" for setting in eager))
    trial.check("deletes with speculation on, after Spark's driver was killed", run)
    idle_run(trial)
    for job in JOBS:
        trial.ask("verify", f"{job}.yaml")
    print("ok: every state verifies", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="start Spark three times rather than six")
    parser.add_argument("--refold", type=Path, default=PROJECT / "build/refold")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="refold-spark-") as folder:
        trial = Trial(options.refold.resolve(), Path(folder), 200 if options.short else 30_000)
        short_test(trial) if options.short else long_test(trial)


if __name__ == "__main__":
    main()
