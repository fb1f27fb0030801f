"""The suites. To add one, write a module that defines a Suite, and list it here."""

from bench.suites import first_run

# They run in this order, whatever the command line's.
SUITES = {suite.name: suite for suite in (first_run.FIRST_RUN,)}

HEADLINE = ["first"]
