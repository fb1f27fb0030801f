"""Commands that leave the state as it is, each timed as a whole process."""

import gzip
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.answers import check_answer
from bench.case import Case
from bench.jobs import CORE, JOBS
from bench.process import BenchError
from bench.results import Finding, Measure, Target
from bench.suites.suite import Suite
from bench.units import MIB

NO_CHANGE = Measure("Run with no change", "Time", " ms", {CORE: Target(mean_at_most=25)})
ONE_KEY = Measure("get of one key", "Time", " ms", {CORE: Target(mean_at_most=25)})
ONE_PAGE = Measure("scan of 100 rows", "Time", " ms")
ALL_ROWS = Measure("Export of the stored result", "Rate", " MiB/s")
SOURCES = Measure("inspect why of a rare key", "Time", " ms", {CORE: Target(each_at_most=500)})
OVERVIEW = Measure("inspect status", "Time", " ms", {CORE: Target(each_at_most=50)})

_PAGE_ROWS = 100


def middle_row(case: Case) -> tuple[str, list[str]]:
    """A checked row from the middle of the output, with its key. Under skew, most keys are rare."""
    case.verify()
    with case.output.open("rb") as output:
        first = output.readline()
        output.seek(case.output.stat().st_size // 2)
        output.readline()
        row = (output.readline() or first).decode().removesuffix("\n")
    fields = row.split(case.job.separator)
    return row, [fields[column] for column in case.job.key_columns]


def _time_reply(case: Case, *arguments: str | Path) -> tuple[float, str]:
    """The command's time in milliseconds, and what it printed."""
    reply = case.folder / "reply.txt"
    timing = case.settings.repeat(lambda: case.refold(*arguments, stdout=reply), quick=True)
    return timing.milliseconds, reply.read_text()


def _expect(holds: bool, wanted: str, reply: str) -> None:
    if not holds:
        raise BenchError(f"expected {wanted}, but refold printed {reply[:300]!r}")


def _idle(case: Case) -> Iterator[Finding]:
    case.verify()
    case.settle()
    milliseconds, reply = _time_reply(case, "run", case.spec, "--json")
    reports = [json.loads(line) for line in reply.splitlines()]
    _expect({report["bytes_mapped"] for report in reports} == {0}, "no bytes mapped", reply)
    yield Finding(NO_CHANGE, milliseconds)


def _get(case: Case) -> Iterator[Finding]:
    row, key = middle_row(case)
    milliseconds, reply = _time_reply(case, "get", case.spec, *key)
    if case.job.ranked:
        _expect(reply.split("\t")[0] == key[0], f"the occurrences of {key[0]}", reply)
    else:
        _expect(row in reply.splitlines(), repr(row[:100]), reply)
    yield Finding(ONE_KEY, milliseconds)


def _scan(case: Case) -> Iterator[Finding]:
    _, key = middle_row(case)
    milliseconds, reply = _time_reply(case, "scan", case.spec, "--from", key[0], "--limit", str(_PAGE_ROWS))
    rows = reply.splitlines()
    _expect(0 < len(rows) <= _PAGE_ROWS and key[0] in rows[0], f"up to {_PAGE_ROWS} rows from {key[0]}", reply)
    yield Finding(ONE_PAGE, milliseconds)


def _export(case: Case) -> Iterator[Finding]:
    case.verify()
    exported = case.folder / "exported.tsv"
    timing = case.settings.repeat(lambda: case.refold("scan", case.spec, stdout=exported))
    check_answer(case.job, exported, case.output)
    size = exported.stat().st_size / MIB
    yield Finding(ALL_ROWS, size / timing.seconds, {"Result MiB": size, "refold ms": timing.milliseconds})


def _line_at(path: Path, number: int) -> str:
    with gzip.open(path, "rb") if path.suffix == ".gz" else path.open("rb") as lines:
        return next(islice(lines, number - 1, None), b"").decode().rstrip("\r\n")


def _why(case: Case) -> Iterator[Finding]:
    _, key = middle_row(case)
    milliseconds, reply = _time_reply(case, "inspect", "why", case.spec, *key, "--json")
    why = json.loads(reply)
    _expect(bool(why["records"]), "records", reply)
    for record in (why["records"][0], why["records"][-1]):
        if case.job.upstream:
            _expect(case.job.upstream in record["path"], "the name of the upstream job", reply)
        else:
            line = _line_at(Path(record["path"]), record["line"])
            _expect(record["text"].startswith(line), f"the text {line[:100]!r}", reply)
    yield Finding(SOURCES, milliseconds, {"Values": why["values"], "MiB read again": why["bytes_reread"] / MIB})


def _status(case: Case) -> Iterator[Finding]:
    case.verify()
    milliseconds, reply = _time_reply(case, "inspect", "status", case.spec, "--json")
    status = json.loads(reply)
    _expect(status["keys"] > 0 and status["up_to_date"], "keys, and no changed input", reply)
    yield Finding(OVERVIEW, milliseconds)


IDLE = Suite("idle", "a run with no change", _idle)
GET = Suite("get", "one key's result", _get)
SCAN = Suite("scan", "a page of results from the middle", _scan)
# The output file of top_pages, which the export is checked against, has only ten rows of the result.
EXPORT = Suite("export", "the whole stored result, scanned into a file", _export, JOBS.keys() - {"top_pages"})
WHY = Suite("why", "the input lines behind a rare key", _why)
STATUS = Suite("status", "inspect status", _status)
