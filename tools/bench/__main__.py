"""Runs the benchmark, or loads saved results, and reports."""

import argparse
import itertools
import secrets
import shlex
import sys
import tempfile
from pathlib import Path

from bench.chart import render_chart
from bench.data.workload import Workload
from bench.jobs import JOBS
from bench.markdown import render_markdown
from bench.options import parse_options
from bench.results import Results
from bench.runner import describe_machine, run_suites
from bench.settings import Settings
from bench.suites import SUITES


def _measure(options: argparse.Namespace, seed: int, work: Path) -> Results:
    settings = Settings(
        refold=options.refold.resolve(),
        work=work.resolve(),
        peers=options.peers,
        repeats=options.repeats,
        statistic=options.statistic,
        threads=options.threads,
        memory=options.memory,
        scale=options.scale,
    )
    jobs = [job for job in JOBS.values() if {job.name, job.group, "all"} & set(options.jobs)]
    suites = [suite for suite in SUITES.values() if suite.is_among(options.suites)]
    command = shlex.join(["tools/scripts/bench", *sys.argv[1:]])
    results = Results({"Command": f"`{command}`", "Seed": str(seed), **describe_machine(settings)})
    print(f"Seed {seed}", file=sys.stderr)
    for size, files, key_shapes, job in itertools.product(options.size, options.files, options.keys, jobs):
        run_suites(settings, job, Workload(seed, size, files, key_shapes, options.gzip), suites, results)
        if options.save:
            results.save(options.save)
    return results


def _load(paths: list[Path]) -> Results:
    parts = [Results.load(path) for path in paths]
    context = {name: "; ".join(dict.fromkeys(part.context[name] for part in parts)) for name in parts[0].context}
    rows = [row for part in parts for row in part.rows]
    return Results(context, rows, [failure for part in parts for failure in part.failures])


def _results(options: argparse.Namespace) -> Results:
    if options.load:
        return _load(options.load)
    if options.seed:
        return _measure(options, options.seed, options.work)
    # Nobody is likely to ask for a fresh seed's gigabytes again.
    options.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.work, prefix="fresh-") as work:
        return _measure(options, 1 + secrets.randbelow(10**6), Path(work))


def main() -> int:
    options = parse_options()
    results = _results(options)
    print(render_markdown(results), end="")
    if options.chart:
        options.chart.write_text(render_chart(results))
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
