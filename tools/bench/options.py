"""The benchmark's command line."""

import argparse
import os
from pathlib import Path

from bench.data.workload import KEY_SHAPES, STANDARD_SIZE
from bench.jobs import CORE, FORMATS, JOBS, OTHERS, PROJECT
from bench.peers import PEERS
from bench.settings import STATISTICS
from bench.suites import HEADLINE, SUITES
from bench.units import parse_size

_EXAMPLES = """examples:
  tools/scripts/bench --save results.json
  tools/scripts/bench --jobs sort --suites first --seed 1 --repeats 1 --peers DuckDB
  tools/scripts/bench --jobs wordcount --size 1MiB 2.5GiB --files 1 100000 --keys natural long+chinese
  tools/scripts/bench --load results.json --chart chart.svg

environment:
  REFOLD_BENCH_ENV   a folder whose bin/ has duckdb and a python with polars and numpy;
                     without it, they are installed under ~/.cache/refold
  REFOLD_SPARK_ENV   a conda environment with pyspark; without it, naming the spark suite installs one
  REFOLD_BENCH_WORK  the default for --work
"""


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def _key_shapes(text: str) -> tuple[str, ...]:
    chosen = set(text.split("+")) - {"natural"}
    if unknown := chosen.difference(KEY_SHAPES):
        raise argparse.ArgumentTypeError(f"{unknown.pop()!r} is not one of natural, {', '.join(KEY_SHAPES)}")
    return tuple(shape for shape in KEY_SHAPES if shape in chosen)


def _add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to run; several sizes, file counts or key shapes run in every combination")
    add.add_argument(
        "--jobs",
        nargs="+",
        metavar="JOB",
        choices=[*JOBS, CORE, FORMATS, OTHERS, "all"],
        default=[CORE, FORMATS],
        help="jobs or groups: %(choices)s (default: core formats)",
    )
    add.add_argument(
        "--suites",
        nargs="+",
        metavar="SUITE",
        choices=[*SUITES, "all"],
        default=HEADLINE,
        help=f"see below, or all (default: {' '.join(HEADLINE)})",
    )
    add.add_argument("--size", nargs="+", type=_size, default=[STANDARD_SIZE], help="per job (default: 256MiB)")
    add.add_argument("--files", nargs="+", type=_positive, default=[64], help="per job (default: 64)")
    add.add_argument(
        "--keys",
        nargs="+",
        type=_key_shapes,
        default=[()],
        help=f"natural (default), {', '.join(KEY_SHAPES)}, or several joined by +",
    )
    add.add_argument("--gzip", action="store_true", help="compress the input files")
    add.add_argument("--seed", type=_positive, help="its inputs are kept for next time (default: a fresh seed)")


def _add_method(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how to measure")
    add.add_argument("--refold", type=Path, default=PROJECT / "build/refold", help="default: build/refold")
    add.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS), help="default: both")
    add.add_argument("--repeats", type=_positive, default=3, help="default: %(default)s")
    add.add_argument("--statistic", choices=list(STATISTICS), default="median", help="default: %(default)s")
    add.add_argument("--threads", type=_positive, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add.add_argument("--scale", type=float, default=1, help="of the daemon's counts and durations (default: 1)")
    add.add_argument("--memory", help="refold's --memory (default: refold's own)")
    add.add_argument(
        "--work",
        type=Path,
        default=os.environ.get("REFOLD_BENCH_WORK") or PROJECT / "build/bench",
        help="holds scratch folders, and the inputs generated for a --seed (default: build/bench)",
    )


def _add_reports(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reports, besides the Markdown tables on stdout")
    add.add_argument("--save", type=Path, metavar="JSON", help="save the results")
    add.add_argument("--chart", type=Path, metavar="SVG", help="draw the speed-ups over the faster peer")
    add.add_argument("--load", type=Path, metavar="JSON", nargs="+", help="report saved results; run nothing")


def parse_options() -> argparse.Namespace:
    suites = "".join(f"  {suite.name:<11}{suite.summary}\n" for suite in SUITES.values())
    parser = argparse.ArgumentParser(
        prog="tools/scripts/bench",
        description="Times refold beside DuckDB and Polars on generated input, and checks that their answers agree.\n"
        "Exits with 1 if a suite failed; a missed target is only reported.",
        epilog=f"suites:\n{suites}\n{_EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_selection(parser)
    _add_method(parser)
    _add_reports(parser)
    options = parser.parse_args()
    if not options.load and not options.refold.is_file():
        parser.error(f"{options.refold} does not exist; build it with tools/scripts/demo, or give --refold")
    return options
