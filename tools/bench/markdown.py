"""Renders results as Markdown, padded so that it also reads well in a terminal."""

import statistics
from collections.abc import Iterator, Sequence

from bench.data.workload import Workload
from bench.results import Results, Row, Target

_STANDARD = Workload(seed=0).label


def figure(value: float | str) -> str:
    """Three significant digits, without an exponent for large numbers."""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _grid(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    padded = (
        [line[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(line[1:], widths[1:], strict=True))]
        for line in [lines[0], rule, *lines[1:]]
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def _table(rows: Sequence[Row]) -> str:
    measure = rows[0].finding.measure
    headings = list(dict.fromkeys(heading for row in rows for heading in row.finding.details))
    lines = [["Job", *headings, measure.heading]]
    for row in rows:
        details = (figure(row.finding.details.get(heading, "")) for heading in headings)
        lines.append([row.job, *details, figure(row.finding.value) + measure.unit])
    return f"### {measure.title} ({rows[0].workload})\n\n{_grid(lines)}"


def _describe(target: Target, unit: str) -> str:
    bounds = {
        "mean >=": target.mean_at_least,
        "mean <=": target.mean_at_most,
        "each >=": target.each_at_least,
        "each <=": target.each_at_most,
    }
    return ", ".join(f"{name} {bound:g}{unit}" for name, bound in bounds.items() if bound is not None)


def _summary_lines(rows: Sequence[Row]) -> Iterator[list[str]]:
    measure = rows[0].finding.measure
    for group in dict.fromkeys(row.group for row in rows):
        values = [row.finding.value for row in rows if row.group == group]
        figures = [figure(pick(values)) + measure.unit for pick in (statistics.geometric_mean, min, max)]
        verdict = ["", ""]
        if (target := measure.targets.get(group)) and rows[0].workload == _STANDARD:
            verdict = [_describe(target, measure.unit), "met" if target.is_met(values) else "MISSED"]
        yield [measure.title, rows[0].workload, f"{len(values)} {group}", *figures, *verdict]


def render_markdown(results: Results) -> str:
    tables = results.tables()
    sections = ["\n".join(f"- {name}: {value}" for name, value in results.context.items()), *map(_table, tables)]
    if tables:
        headings = ["Measure", "Workload", "Jobs", "Geometric mean", "Lowest", "Highest", "Target", "Verdict"]
        summary = _grid([headings, *(line for rows in tables for line in _summary_lines(rows))])
        sections.append(f"### Summary\n\nTargets are set for a whole group of jobs on {_STANDARD}.\n\n{summary}")
    if results.failures:
        sections.append("### Failed\n\n" + "\n".join(f"- {failure}" for failure in results.failures))
    return "\n\n".join(sections) + "\n"
