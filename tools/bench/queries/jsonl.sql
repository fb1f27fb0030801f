SELECT "user".id AS id, count(*), sum(duration_ms), max(duration_ms)
FROM read_json('input/*', format = 'newline_delimited',
               columns = {"user": 'STRUCT(id VARCHAR)', duration_ms: 'BIGINT'})
GROUP BY id
ORDER BY id
