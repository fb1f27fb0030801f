"""The form in which a job describes its input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from bench.data.columns import Columns

Batches = Iterator[pl.Series]


@dataclass(frozen=True)
class Stream:
    """One kind of file in a job's input."""

    file_name: str  # with {} for the file's number
    batches: Callable[[Columns, int], Batches]  # yields that many lines at a time, without end
    share: float = 1.0  # of the workload's bytes and files
    header: str = ""


def lines(template: str, *columns: pl.Series) -> pl.Series:
    """Puts the columns into the template's {} places, row by row."""
    texts = template.split("{}")
    parts = [pl.lit(texts[0])]
    for column, text in zip(columns, texts[1:], strict=True):
        parts += [pl.lit(column), pl.lit(text)]
    return pl.select(pl.concat_str(parts)).to_series()
