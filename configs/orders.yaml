# Each order with its customer's name and city.
input:
  - name: orders
    path: samples/orders/orders.csv
    format: csv
    mapper: {type: fields, key: customer_id, value: [order_id, amount]}
  - name: customers
    path: samples/orders/customers.csv
    format: csv
    mapper: {type: fields, key: id, value: [name, city]}
reducer: join
output: out/orders.csv
