SELECT product, count(*), sum(quantity), sum(amount), avg(amount)
FROM read_csv('input/*', header = true, auto_detect = false, quote = '"', escape = '"',
              columns = {"order": 'VARCHAR', time: 'VARCHAR', country: 'VARCHAR', product: 'VARCHAR',
                         quantity: 'INTEGER', amount: 'DECIMAL(12, 2)', note: 'VARCHAR'})
GROUP BY product
ORDER BY product
