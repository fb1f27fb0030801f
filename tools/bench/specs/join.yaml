# Each order with its customer's name and country.
input:
  - name: orders
    path: input/orders
    format: csv
    mapper: {type: fields, key: customer, value: [order, amount]}
  - name: customers
    path: input/customers
    format: csv
    mapper: {type: fields, key: id, value: [name, country]}
reducer: join
