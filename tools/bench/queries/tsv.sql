SELECT country, count(*), sum(amount)
FROM read_csv('input/*', delim = '\t', header = true, auto_detect = false,
              columns = {"order": 'VARCHAR', time: 'VARCHAR', country: 'VARCHAR', product: 'VARCHAR',
                         quantity: 'INTEGER', amount: 'DECIMAL(12, 2)', note: 'VARCHAR'})
GROUP BY country
ORDER BY country
