"""Inputs in the formats that businesses keep: exports, event logs, web logs and tables."""

import itertools
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from bench.data.columns import Columns
from bench.data.stream import Batches, Stream, lines

_COUNTRIES = ["US", "CN", "DE", "IN", "GB", "FR", "BR", "JP", "CA", "AU", "ES", "IT", "MX", "NL", "SE", "PL"]
_AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "curl/8.5.0",
)
_STATUSES = ["200"] * 85 + ["304"] * 6 + ["404"] * 4 + ["301"] * 2 + ["500"] * 2 + ["503"]
_CUSTOMERS = 300_000
_CUSTOMERS_SHARE = 1 / 16


def _clock(columns: Columns, count: int, time_format: str) -> Iterator[pl.Series]:
    """Batches of times that ascend as a log's do, about two records a second."""
    now = datetime(2026, 3, 2)
    while True:
        span = count // 2 + 1
        seconds = pl.datetime_range(now, now + timedelta(seconds=span), "1s", eager=True)
        yield seconds.dt.to_string(time_format).gather(np.sort(columns.rng.integers(span, size=count)))
        now += timedelta(seconds=span)


def _sales(columns: Columns, count: int) -> Batches:
    products = columns.keys("products", 100_000, 8, 16)
    notes = ["", "gift", '"leave at the door, please"', '"the ""large"" one"']
    for times in _clock(columns, count, "%Y-%m-%d %H:%M:%S"):
        yield lines(
            "{},{},{},{},{},{},{}",
            columns.integers(10**8, 10**9 - 1, count),
            times,
            columns.popular(_COUNTRIES, count),
            columns.draw_keys(products, count, skewed=True),
            columns.integers(1, 9, count),
            columns.prices(count),
            columns.popular(notes, count),
        )


def _app_events(columns: Columns, count: int) -> Batches:
    users = columns.keys("users", 100_000, 8, 12)
    screens = columns.names("screens", 500, 5, 15)
    for times in _clock(columns, count, "%Y-%m-%dT%H:%M:%SZ"):
        yield lines(
            '{"time":"{}","event":"{}","user":{"id":"{}","country":"{}"},"screen":"/{}",'
            '"duration_ms":{},"tags":["{}"],"cached":{}}',
            times,
            columns.popular(["view", "click", "search", "purchase"], count),
            columns.draw_keys(users, count, skewed=True),
            columns.popular(_COUNTRIES, count),
            columns.popular(screens, count),
            columns.long_tailed(120, count),
            columns.popular(["web", "ios", "android"], count),
            columns.popular(["false", "true"], count),
        )


def _requests(columns: Columns, count: int) -> Batches:
    pages = columns.keys("pages", 50_000, 8, 24)
    addresses = Columns(columns.workload, "addresses")
    octets = [addresses.integers(1, 254, columns.workload.scaled(200_000)) for _ in range(4)]
    clients = lines("{}.{}.{}.{}", *octets)
    for times in _clock(columns, count, "%d/%b/%Y:%H:%M:%S +0000"):
        yield lines(
            '{} - - [{}] "{} /{}.html{} HTTP/1.1" {} {} "{}" "{}"',
            columns.popular(clients, count),
            times,
            columns.popular(["GET", "GET", "GET", "POST"], count),
            columns.draw_keys(pages, count, skewed=True),
            columns.popular(["", "", "?page=2", "?utm_source=feed"], count),
            pl.Series(columns.rng.choice(_STATUSES, count)),
            columns.long_tailed(8000, count),
            columns.popular(["-", "https://example.com/", "https://example.org/search?q=refold"], count),
            columns.popular(_AGENTS, count),
        )


def _customer_ids(columns: Columns) -> pl.Series:
    return columns.keys("customers", _CUSTOMERS, 8, 10).unique(maintain_order=True)


def _orders(columns: Columns, count: int) -> Batches:
    customers = _customer_ids(columns)
    for times in _clock(columns, count, "%Y-%m-%d %H:%M:%S"):
        yield lines(
            "{},{},{},{},{}",
            columns.integers(10**8, 10**9 - 1, count),
            columns.draw_keys(customers, count),
            times,
            columns.popular(["delivered", "shipped", "returned"], count),
            columns.prices(count),
        )


def _customers(columns: Columns, count: int) -> Batches:
    """Each customer that orders name, once; then customers without an order."""
    known = _customer_ids(columns)
    names = columns.names("surnames", 50_000, 4, 12).str.to_titlecase()
    for start in itertools.count(0, count):
        newcomers = lines("new{}", pl.int_range(start, start + count, eager=True))
        ids = pl.concat([known.slice(start, count), newcomers]).head(count)
        first, last = columns.popular(names, count), columns.popular(names, count)
        yield lines("{},{} {},{}@example.com,{}", ids, first, last, last, columns.popular(_COUNTRIES, count))


def _tabbed_sales(columns: Columns, count: int) -> Batches:
    for sales in _sales(columns, count):
        yield sales.str.replace_many([", ", ",", '"'], [" ", "\t", ""], leftmost=True)


def _reporting_lines(columns: Columns, count: int) -> Batches:
    """Each employee has one manager, so that a self join gives about one row per line."""
    people = columns.keys("people", 12_000_000, 8, 12)
    for start in itertools.count(0, count):
        employees = people.gather(np.arange(start, start + count) % len(people))
        yield lines("{} {}", employees, columns.draw_keys(people, count))


_SALES_HEADER = "order,time,country,product,quantity,amount,note"

SALES = (Stream("sales-{}.csv", _sales, header=_SALES_HEADER),)
TABBED_SALES = (Stream("sales-{}.tsv", _tabbed_sales, header=_SALES_HEADER.replace(",", "\t")),)
REPORTING_LINES = (Stream("staff-{}.txt", _reporting_lines),)
APP_EVENTS = (Stream("events-{}.jsonl", _app_events),)
REQUESTS = (Stream("access-{}.log", _requests),)
ORDERS_AND_CUSTOMERS = (
    Stream("orders/{}.csv", _orders, 1 - _CUSTOMERS_SHARE, "order,customer,time,state,amount"),
    Stream("customers/{}.csv", _customers, _CUSTOMERS_SHARE, "id,name,email,country"),
)
