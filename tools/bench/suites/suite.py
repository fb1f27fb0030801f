"""What a suite is."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from bench.case import Case
from bench.results import Finding


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    # Called once per job and workload. It checks an answer before it yields that answer's time,
    # and raises BenchError on a wrong one.
    run: Callable[[Case], Iterator[Finding]]
    only_jobs: Collection[str] | None = None
    only_by_name: bool = False  # "all" leaves it out

    def is_among(self, names: Collection[str]) -> bool:
        return self.name in names or ("all" in names and not self.only_by_name)
