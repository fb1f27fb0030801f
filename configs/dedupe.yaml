# Each distinct line once.
input: samples/dedupe
mapper: lines
reducer: distinct
output: out/dedupe.tsv
