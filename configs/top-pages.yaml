# The ten paths with the most requests, without their queries.
input: {path: samples/access-log, format: access_log}
mapper: {type: fields, key: path}
reducer: count
output: {path: out/top-pages.tsv, sort_by: -count, limit: 10}
