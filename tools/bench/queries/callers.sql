-- Lists the callers in any order, which is less work than refold's input order.
SELECT callee, string_agg(caller, '|') || '|'
FROM read_csv('input/*', columns = {caller: 'VARCHAR', callee: 'VARCHAR'}, delim = ' ',
              header = false, auto_detect = false, quote = '', escape = '')
GROUP BY callee
ORDER BY callee
