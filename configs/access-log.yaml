# Per hour: requests, the share of server errors, distinct clients, and the 95th percentile of bytes.
input: {path: samples/access-log, format: access_log}
mapper: {type: fields, key: {field: time, every: 1h, name: hour}}
reducer:
  type: aggregate
  columns:
    - {name: requests, of: count}
    - {name: errors, of: share, where: {status: {ge: 500}}}
    - {name: clients, of: count_distinct(ip)}
    - {name: p95_bytes, of: p95(bytes)}
output: out/access-log.csv
