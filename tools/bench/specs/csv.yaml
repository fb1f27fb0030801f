# Sales per product, from CSV exports with quoted fields.
input: {path: input, format: csv}
mapper: {type: fields, key: product}
reducer:
  type: aggregate
  columns: [count, sum(quantity), sum(amount), avg(amount)]
