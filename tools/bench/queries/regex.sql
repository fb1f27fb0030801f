SELECT parts.path, sum(parts.bytes::BIGINT)
FROM (
  SELECT regexp_extract(line, '"[A-Z]+ ([^ ?]+)[^"]*" 404 ([0-9]+)', ['path', 'bytes']) AS parts
  FROM read_csv('input/*', columns = {line: 'VARCHAR'}, delim = '\x01',
                header = false, auto_detect = false, quote = '', escape = ''))
WHERE parts.path <> ''
GROUP BY parts.path
ORDER BY parts.path
