"""The jobs on Polars, reading ./input: polars_jobs.py JOB OUTPUT SEPARATOR.

It imports nothing else of the benchmark, whose start-up would count against Polars.
"""

import sys
from collections.abc import Callable

import polars as pl
from polars import col

Schema = dict[str, type[pl.DataType]]


def _plain(schema: Schema, separator: str, files: str = "input/*") -> pl.LazyFrame:
    return pl.scan_csv(files, has_header=False, separator=separator, schema=schema, quote_char=None)


def _lines() -> pl.LazyFrame:
    return _plain({"line": pl.String}, "\x01")


def _texts(names: str) -> Schema:
    return dict.fromkeys(names.split(), pl.String)


def wordcount() -> pl.LazyFrame:
    return _lines().select(word=col("line").str.split(" ").explode()).group_by("word").len().sort("word")


def callers() -> pl.LazyFrame:
    calls = _plain(_texts("caller callee"), " ")
    return calls.group_by("callee").agg(col("caller").str.join("|") + "|").sort("callee")


def dedupe() -> pl.LazyFrame:
    return _lines().unique().sort("line")


def sort() -> pl.LazyFrame:
    return _plain({"number": pl.Int64}, ",").sort("number").with_row_index(offset=1)


def average() -> pl.LazyFrame:
    return _plain({"name": pl.String, "score": pl.Float64}, " ").group_by("name").mean().sort("name")


def dwell() -> pl.LazyFrame:
    sources = [("imsi imei kind cell time", "input/POS*"), ("imsi imei cell time url", "input/NET*")]
    events = pl.concat(_plain(_texts(names), "\t", files).select("imsi", "cell", "time") for names, files in sources)
    time = col("time").str.to_datetime("%Y-%m-%d %H:%M:%S")
    second = col("second")
    end = pl.when(second < 9 * 3600).then(9).when(second < 17 * 3600).then(17).otherwise(24)
    group = ["day", "imsi", "end"]
    followed = pl.all_horizontal(col(name) == col(name).shift(-1) for name in group)
    slot = col("end").replace_strict({9: "00-09", 17: "09-17", 24: "17-24"})
    return (
        events.with_columns(day=time.dt.date(), second=time.dt.epoch("s") % 86_400)
        .with_columns(end=end)
        .sort(*group, "second")
        .with_columns(gap=pl.when(followed).then(second.shift(-1)).otherwise(col("end") * 3600) - second)
        .filter(col("gap").is_between(1, 3600))
        .group_by(*group, "cell")
        .agg(minutes=col("gap").sum() / 60)
        .sort(*group, "cell")
        .select("day", "imsi", "cell", slot, "minutes")
    )


def _sales(separator: str) -> pl.LazyFrame:
    schema = _texts("order time country product") | {"quantity": pl.Int64, "amount": pl.Float64, "note": pl.String}
    return pl.scan_csv("input/*", schema=schema, separator=separator)


def csv() -> pl.LazyFrame:
    columns = [pl.len(), col("quantity").sum(), col("amount").sum(), col("amount").mean().alias("mean")]
    return _sales(",").group_by("product").agg(columns).sort("product")


def jsonl() -> pl.LazyFrame:
    events = pl.scan_ndjson("input/*", schema={"user": pl.Struct({"id": pl.String}), "duration_ms": pl.Int64})
    duration = col("duration_ms")
    return events.group_by(col("user").struct["id"]).agg(pl.len(), duration.sum(), most=duration.max()).sort("id")


def _requests() -> pl.LazyFrame:
    schema = _texts("ip ident user time zone request status bytes referrer agent")
    schema.update(status=pl.Int32, bytes=pl.Int64)
    return pl.scan_csv("input/*", has_header=False, separator=" ", schema=schema)


def access_log() -> pl.LazyFrame:
    hour = (col("time") + col("zone")).str.to_datetime("[%d/%b/%Y:%H:%M:%S%z]").dt.truncate("1h")
    p95 = col("bytes").sort().get((pl.len() * 95 + 99) // 100 - 1)
    return (
        _requests()
        .group_by(hour=hour)
        .agg(pl.len(), (col("status") >= 500).mean(), col("ip").n_unique(), p95)
        .sort("hour")
        .with_columns(col("hour").dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    )


def _orders_with_customers() -> pl.LazyFrame:
    orders = pl.scan_csv("input/orders/*", infer_schema=False)
    customers = pl.scan_csv("input/customers/*", infer_schema=False)
    return orders.join(customers, left_on="customer", right_on="id")


def join() -> pl.LazyFrame:
    return _orders_with_customers().select("customer", "order", "amount", "name", "country").sort("customer")


def tsv() -> pl.LazyFrame:
    return _sales("\t").group_by("country").agg(pl.len(), col("amount").sum()).sort("country")


def regex() -> pl.LazyFrame:
    parts = col("line").str.extract_groups(r'"[A-Z]+ (?P<path>[^ ?]+)[^"]*" 404 (?P<bytes>[0-9]+)')
    missing = _lines().select(parts).unnest("line").drop_nulls()
    return missing.group_by("path").agg(col("bytes").cast(pl.Int64).sum()).sort("path")


def top_pages() -> pl.LazyFrame:
    path = col("request").str.split(" ").list.get(1).str.split("?").list.first()
    return _requests().group_by(path=path).len().sort("len", "path", descending=[True, False]).head(10)


def inverted_index() -> pl.LazyFrame:
    texts = pl.scan_csv(
        "input/*", has_header=False, separator="\x01", schema=_texts("line"), quote_char=None, include_file_paths="file"
    )
    counts = texts.select("file", word=col("line").str.split(" ")).explode("word").group_by("word", "file").len()
    posting = pl.format("{}:{}", col("file").str.strip_prefix("input/"), "len")
    return counts.sort("file").select("word", file=posting).group_by("word").agg(col("file").str.join(";")).sort("word")


def self_join() -> pl.LazyFrame:
    staff = _plain(_texts("employee manager"), " ")
    pairs = staff.join(staff, left_on="manager", right_on="employee")
    return pairs.select("manager", "employee", "manager_right").sort("manager")


def chain() -> pl.LazyFrame:
    revenue = col("amount").cast(pl.Float64).sum()
    return _orders_with_customers().group_by("country").agg(pl.len(), revenue).sort("country")


QUERIES: dict[str, Callable[[], pl.LazyFrame]] = {
    query.__name__: query
    for group in (
        (wordcount, callers, dedupe, sort, average, dwell),
        (csv, jsonl, access_log, join),
        (tsv, regex, top_pages, inverted_index, self_join, chain),
    )
    for query in group
}

if __name__ == "__main__":
    job, output, output_separator = sys.argv[1:]
    QUERIES[job]().sink_csv(output, separator=output_separator, include_header=False, quote_style="never")
