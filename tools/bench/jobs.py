"""The benchmark's jobs. Each also has a query in queries/ and one in polars_jobs.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.data import business, core
from bench.data.stream import Stream

BENCH = Path(__file__).resolve().parent
PROJECT = BENCH.parent.parent

CORE = "core"
FORMATS = "formats"
OTHERS = "others"


@dataclass(frozen=True)
class Job:
    name: str
    group: str  # targets are set for a group's geometric mean
    streams: Sequence[Stream]
    key_columns: Sequence[int] = (0,)  # of an output row: the arguments of `get`
    separator: str = "\t"
    ranked: bool = False  # `get` shows occurrences, where the output has positions
    list_column: int | None = None  # holds a list that SQL gives in any order
    rows_unordered: bool = False  # SQL gives the rows of one key in any order
    upstream: str | None = None  # the job whose results are this one's input

    @property
    def spec(self) -> Path:
        return (PROJECT / "configs" if self.group == CORE else BENCH / "specs") / f"{self.name}.yaml"


JOBS = {
    job.name: job
    for job in (
        Job("wordcount", CORE, core.PROSE),
        Job("callers", CORE, core.CALLS, list_column=1),
        Job("dedupe", CORE, core.REPEATED_LINES),
        Job("sort", CORE, core.NUMBERS, key_columns=(1,), ranked=True),
        Job("average", CORE, core.SCORES),
        Job("dwell", CORE, core.CELL_EVENTS, key_columns=(0, 1, 3), separator="|"),
        Job("csv", FORMATS, business.SALES),
        Job("jsonl", FORMATS, business.APP_EVENTS),
        Job("access_log", FORMATS, business.REQUESTS),
        Job("join", FORMATS, business.ORDERS_AND_CUSTOMERS, rows_unordered=True),
        Job("tsv", OTHERS, business.TABBED_SALES),
        Job("regex", OTHERS, business.REQUESTS),
        Job("top_pages", OTHERS, business.REQUESTS),
        Job("inverted_index", OTHERS, core.PROSE),
        Job("self_join", OTHERS, business.REPORTING_LINES, rows_unordered=True),
        Job("chain", OTHERS, business.ORDERS_AND_CUSTOMERS, upstream="join"),
    )
}
