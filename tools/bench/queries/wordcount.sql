SELECT word, count(*)
FROM (
  SELECT unnest(string_split(line, ' ')) AS word
  FROM read_csv('input/*', columns = {line: 'VARCHAR'}, delim = '\x01',
                header = false, auto_detect = false, quote = '', escape = ''))
GROUP BY word
ORDER BY word
