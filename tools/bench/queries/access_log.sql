-- Reading the log as CSV split at spaces is faster than a regular expression.
WITH requests AS (
  SELECT date_trunc('hour', strptime(time, '[%d/%b/%Y:%H:%M:%S')) AS hour, ip, status, bytes
  FROM read_csv('input/*', delim = ' ', header = false, auto_detect = false,
                columns = {ip: 'VARCHAR', ident: 'VARCHAR', "user": 'VARCHAR', time: 'VARCHAR', zone: 'VARCHAR',
                           request: 'VARCHAR', status: 'INTEGER', bytes: 'BIGINT', referrer: 'VARCHAR',
                           agent: 'VARCHAR'})
)
SELECT strftime(hour, '%Y-%m-%dT%H:%M:%SZ'), count(*), avg((status >= 500)::INTEGER), count(DISTINCT ip),
       quantile_disc(bytes, 0.95)
FROM requests
GROUP BY hour
ORDER BY hour
