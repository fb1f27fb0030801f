SELECT row_number() OVER (), number
FROM (
  SELECT number
  FROM read_csv('input/*', columns = {number: 'BIGINT'},
                header = false, auto_detect = false, quote = '', escape = '')
  ORDER BY number)
