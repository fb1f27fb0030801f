SELECT name, avg(score)
FROM read_csv('input/*', columns = {name: 'VARCHAR', score: 'DOUBLE'}, delim = ' ',
              header = false, auto_detect = false, quote = '', escape = '')
GROUP BY name
ORDER BY name
