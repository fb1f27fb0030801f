"""What the suites find, in a form that is saved as JSON and rendered later."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

# The heading of the faster peer's time over refold's. The chart shows the measures that have it.
SPEED_UP = "Speed-up"

Details = dict[str, float | str]


@dataclass(frozen=True)
class Target:
    """Bounds on the values of a group of jobs."""

    mean_at_least: float | None = None  # of the geometric mean
    mean_at_most: float | None = None
    each_at_least: float | None = None
    each_at_most: float | None = None

    def is_met(self, values: Sequence[float]) -> bool:
        mean = statistics.geometric_mean(values)
        return not (
            (self.mean_at_least is not None and mean < self.mean_at_least)
            or (self.mean_at_most is not None and mean > self.mean_at_most)
            or (self.each_at_least is not None and min(values) < self.each_at_least)
            or (self.each_at_most is not None and max(values) > self.each_at_most)
        )


@dataclass(frozen=True)
class Measure:
    """One table of the report."""

    title: str
    heading: str  # of the column of values
    unit: str = "x"
    targets: dict[str, Target] = field(default_factory=dict)  # by group of jobs


@dataclass(frozen=True)
class Finding:
    """One row of a measure's table. `details` are further columns, by heading."""

    measure: Measure
    value: float
    details: Details = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    workload: str
    job: str
    group: str
    finding: Finding


@dataclass
class Results:
    context: dict[str, str]  # the command, the machine and the programs' versions
    rows: list[Row] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def tables(self) -> list[list[Row]]:
        """The rows of each measure on each workload, in the order first met."""
        tables: dict[tuple[str, str], list[Row]] = {}
        for row in self.rows:
            tables.setdefault((row.workload, row.finding.measure.title), []).append(row)
        return list(tables.values())

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        rows = []
        for row in saved["rows"]:
            finding, measure = row["finding"], row["finding"]["measure"]
            targets = {group: Target(**target) for group, target in measure["targets"].items()}
            finding["measure"] = Measure(**measure | {"targets": targets})
            rows.append(Row(**row | {"finding": Finding(**finding)}))
        return Results(saved["context"], rows, saved["failures"])
