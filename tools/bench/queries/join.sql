-- Gives a customer's orders in any order, which is less work than refold's input order.
SELECT customer, "order", amount, name, country
FROM read_csv('input/orders/*', header = true, auto_detect = false, quote = '"', escape = '"',
              columns = {"order": 'VARCHAR', customer: 'VARCHAR', time: 'VARCHAR', state: 'VARCHAR',
                         amount: 'VARCHAR'})
JOIN read_csv('input/customers/*', header = true, auto_detect = false, quote = '"', escape = '"',
              columns = {id: 'VARCHAR', name: 'VARCHAR', email: 'VARCHAR', country: 'VARCHAR'})
  ON customer = id
ORDER BY customer
