SELECT split_part(split_part(request, ' ', 2), '?', 1) AS path, count(*) AS requests
FROM read_csv('input/*', delim = ' ', header = false, auto_detect = false,
              columns = {ip: 'VARCHAR', ident: 'VARCHAR', "user": 'VARCHAR', time: 'VARCHAR', zone: 'VARCHAR',
                         request: 'VARCHAR', status: 'INTEGER', bytes: 'BIGINT', referrer: 'VARCHAR',
                         agent: 'VARCHAR'})
GROUP BY path
ORDER BY requests DESC, path
LIMIT 10
