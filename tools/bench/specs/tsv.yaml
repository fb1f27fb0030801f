# Sales per country: few keys, so reading the format is nearly all of the work.
input: {path: input, format: tsv}
mapper: {type: fields, key: country}
reducer:
  type: aggregate
  columns: [count, sum(amount)]
