"""The suites. To add one, write a module that defines a Suite, and list it here."""

from bench.suites import daemon, first_run, reads, scaling, spark, streaming, updates

# They run in this order, whatever the command line's: those that add input files come last.
SUITES = {
    suite.name: suite
    for suite in (
        first_run.FIRST_RUN,
        reads.IDLE,
        reads.GET,
        reads.SCAN,
        reads.EXPORT,
        reads.WHY,
        reads.STATUS,
        streaming.STREAMING,
        scaling.THREADS,
        scaling.ONE_FILE,
        scaling.TENFOLD,
        spark.SPARK,
        *daemon.SUITES,
        updates.UPDATE,
    )
}

HEADLINE = ["first", "idle", "get", "update"]
