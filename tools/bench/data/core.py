"""Inputs of the six core jobs. Key counts are those of the standard 256 MiB."""

import string
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from bench.data.columns import Columns, Integers, random_stream
from bench.data.stream import Batches, Stream, lines

_SECONDS_A_DAY = 86_400
_WORDS_A_LINE = 12


def _prose(columns: Columns, count: int) -> Batches:
    words = columns.keys("words", 1_000_000, 2, 12)
    while True:
        drawn = [columns.draw_keys(words, count, skewed=True) for _ in range(_WORDS_A_LINE)]
        yield lines(" ".join(["{}"] * _WORDS_A_LINE), *drawn)


def _calls(columns: Columns, count: int) -> Batches:
    callees = columns.keys("callees", 1_000_000, 9, 9, string.digits, prefix="13")
    while True:
        callers = columns.integers(13_000_000_000, 13_999_999_999, count)
        yield lines("{} {}", callers, columns.draw_keys(callees, count))


def _repeated_lines(columns: Columns, count: int) -> Batches:
    # 7.5M draws from 4M lines meet 3.4M of them.
    distinct = columns.keys("lines", 4_000_000, 30, 40, string.ascii_lowercase + string.digits)
    while True:
        yield columns.draw_keys(distinct, count)


def _numbers(columns: Columns, count: int) -> Batches:
    shapes = columns.workload.key_shapes
    bound = 10**5 if "short" in shapes else 10**18 if "long" in shapes else 2**31
    while True:
        yield pl.Series(columns.key_indexes(bound, count)).cast(pl.String)


def _scores(columns: Columns, count: int) -> Batches:
    students = columns.keys("students", 100_000, 4, 12)
    while True:
        yield lines("{} {}", columns.draw_keys(students, count), columns.integers(0, 100, count))


class _Network:
    """Subscribers who each move among a few cells during one day."""

    _CELLS = 5000
    _STAY_SECONDS = 5400

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._imsis = columns.keys("imsis", 100_000, 10, 10, string.digits, prefix="46000").unique(maintain_order=True)
        self._imeis = columns.names("imeis", len(self._imsis), 15, 15, string.digits)
        self._cells = "460-00-" + columns.names("cells", self._CELLS, 8, 8, string.digits)
        midnight = datetime(2012, 9, 12)
        day = pl.datetime_range(midnight, midnight + timedelta(days=1), "1s", closed="left", eager=True)
        self._times = day.dt.to_string("%Y-%m-%d %H:%M:%S")
        rng = random_stream(columns.workload.seed, "routes")
        stays = (len(self._imsis), _SECONDS_A_DAY // self._STAY_SECONDS)
        homes = rng.integers(self._CELLS, size=(len(self._imsis), 1))
        self._routes: Integers = (homes + rng.integers(6, size=stays)) % self._CELLS

    def events(self, count: int) -> tuple[pl.Series, pl.Series, pl.Series, pl.Series]:
        """IMSI, IMEI, cell and time. Events of one phone in one second share their cell, so the
        answer does not depend on an input order that the peers do not keep."""
        who = self._columns.key_indexes(len(self._imsis), count)
        when = np.sort(self._columns.rng.integers(_SECONDS_A_DAY, size=count))
        where = self._routes[who, when // self._STAY_SECONDS]
        return self._imsis[who], self._imeis[who], self._cells[where], self._times[when]


def _position_updates(columns: Columns, count: int) -> Batches:
    network = _Network(columns)
    while True:
        imsi, imei, cell, time = network.events(count)
        yield lines("{}\t{}\t{}\t{}\t{}", imsi, imei, columns.integers(0, 3, count), cell, time)


def _page_visits(columns: Columns, count: int) -> Batches:
    network = _Network(columns)
    sites = columns.names("sites", 10_000, 4, 12)
    while True:
        yield lines("{}\t{}\t{}\t{}\twww.{}.com", *network.events(count), columns.popular(sites, count))


PROSE = (Stream("text-{}.txt", _prose),)
CALLS = (Stream("calls-{}.txt", _calls),)
REPEATED_LINES = (Stream("lines-{}.txt", _repeated_lines),)
NUMBERS = (Stream("numbers-{}.txt", _numbers),)
SCORES = (Stream("scores-{}.txt", _scores),)
CELL_EVENTS = (Stream("POS-{}.txt", _position_updates, 0.5), Stream("NET-{}.txt", _page_visits, 0.5))
