# Orders and revenue per country, from the results of the join.
input: {job: join.yaml}
mapper: {type: fields, key: country}
reducer:
  type: aggregate
  columns: [count, sum(amount)]
