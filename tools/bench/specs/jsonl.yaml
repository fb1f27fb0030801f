# Events and time spent per user, from nested JSON Lines.
input: {path: input, format: jsonl}
mapper: {type: fields, key: user.id}
reducer:
  type: aggregate
  columns: [count, sum(duration_ms), max(duration_ms)]
