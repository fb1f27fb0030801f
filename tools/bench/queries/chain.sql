SELECT country, count(*), sum(amount)
FROM read_csv('input/orders/*', header = true, auto_detect = false, quote = '"', escape = '"',
              columns = {"order": 'VARCHAR', customer: 'VARCHAR', time: 'VARCHAR', state: 'VARCHAR',
                         amount: 'DECIMAL(12, 2)'})
JOIN read_csv('input/customers/*', header = true, auto_detect = false, quote = '"', escape = '"',
              columns = {id: 'VARCHAR', name: 'VARCHAR', email: 'VARCHAR', country: 'VARCHAR'})
  ON customer = id
GROUP BY country
ORDER BY country
