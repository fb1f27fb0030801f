# Per hour: requests, the share of server errors, distinct clients and the 95th percentile of bytes.
input: {path: input, format: access_log}
mapper:
  type: fields
  key: {field: time, every: 1h}
reducer:
  type: aggregate
  columns:
    - count
    - {name: errors, of: share, where: {status: {ge: 500}}}
    - count_distinct(ip)
    - p95(bytes)
