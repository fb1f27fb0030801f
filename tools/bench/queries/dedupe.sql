SELECT DISTINCT line
FROM read_csv('input/*', columns = {line: 'VARCHAR'}, delim = '\x01',
              header = false, auto_detect = false, quote = '', escape = '')
ORDER BY line
