"""Decides whether refold's output and a peer's are the same answer."""

import filecmp
from pathlib import Path

import polars as pl

from bench.jobs import Job
from bench.process import BenchError

# The peers add doubles where refold adds exact decimals.
_TOLERANCE = 1e-10


def _rows(path: Path, job: Job) -> pl.DataFrame:
    rows = pl.read_csv(
        path, has_header=False, separator=job.separator, quote_char=None, infer_schema=False, raise_if_empty=False
    )
    if job.list_column is not None and not rows.is_empty():
        rows = rows.with_columns(pl.nth(job.list_column).str.split("|").list.sort().list.join("|"))
    if job.rows_unordered and not rows.is_empty():
        # Sorts within each run of one key only, so that keys out of order still show.
        rows = rows.sort(pl.nth(0).rle_id(), *rows.columns[1:])
    return rows


def _differs(ours: pl.Series, theirs: pl.Series) -> pl.Series:
    unequal = ours.ne_missing(theirs)
    if not unequal.any():
        return unequal
    our_numbers, their_numbers = (column.cast(pl.Float64, strict=False) for column in (ours, theirs))
    close = (our_numbers - their_numbers).abs() <= _TOLERANCE * their_numbers.abs()
    # Only a fraction can have been rounded or spelled in another way; integers must be equal.
    fraction = theirs.str.contains(".", literal=True)
    return unequal & ~(close & fraction).fill_null(value=False)


def check_answer(job: Job, output: Path, expected: Path) -> None:
    """Raises BenchError, naming the first row that differs."""
    if expected.stat().st_size == 0:
        raise BenchError(f"{expected.name} is empty, so there is nothing to compare")
    filecmp.clear_cache()
    if filecmp.cmp(output, expected, shallow=False):
        return
    ours, theirs = _rows(output, job), _rows(expected, job)
    if ours.shape != theirs.shape:
        raise BenchError(f"{output.name} has {ours.shape} rows and columns, {expected.name} has {theirs.shape}")
    wrong = [row for pair in zip(ours, theirs, strict=True) for row in _differs(*pair).arg_true().head(1)]
    if wrong:
        row = min(wrong)
        found, wanted = (str(rows.row(row))[:200] for rows in (ours, theirs))
        raise BenchError(f"row {row + 1} of {output.name} is {found}, but {expected.name} has {wanted}")
