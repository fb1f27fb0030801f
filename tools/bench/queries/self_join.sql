WITH staff AS (
  FROM read_csv('input/*', columns = {employee: 'VARCHAR', manager: 'VARCHAR'}, delim = ' ',
                header = false, auto_detect = false, quote = '', escape = '')
)
SELECT below.manager, below.employee, above.manager
FROM staff AS below
JOIN staff AS above ON below.manager = above.employee
ORDER BY below.manager
