SELECT word, array_to_string(list_sort(list(parse_filename(filename) || ':' || occurrences)), ';')
FROM (
  SELECT word, filename, count(*) AS occurrences
  FROM (
    SELECT unnest(string_split(line, ' ')) AS word, filename
    FROM read_csv('input/*', columns = {line: 'VARCHAR'}, delim = '\x01', filename = true,
                  header = false, auto_detect = false, quote = '', escape = ''))
  GROUP BY word, filename)
GROUP BY word
ORDER BY word
