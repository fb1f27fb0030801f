# Bytes sent in "not found" replies, per path.
input:
  path: input
  format: regex
  pattern: '"[A-Z]+ (?P<path>[^ ?]+)[^"]*" 404 (?P<bytes>[0-9]+)'
  unmatched: ignore
mapper: {type: fields, key: path, value: bytes}
reducer: sum
