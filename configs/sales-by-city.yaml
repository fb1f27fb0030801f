# A join followed by an aggregate: it reads the rows of orders.yaml, which is updated first.
input: {job: orders.yaml}
mapper: {type: fields, key: city}
reducer:
  type: aggregate
  columns: [{name: orders, of: count}, {name: sales, of: sum(amount)}]
output: {path: out/sales-by-city.csv, sort_by: -sales}
