WITH events AS (
  SELECT imsi, cell, time
  FROM read_csv('input/POS*', delim = '\t', header = false, auto_detect = false, quote = '', escape = '',
                columns = {imsi: 'VARCHAR', imei: 'VARCHAR', kind: 'VARCHAR', cell: 'VARCHAR', time: 'TIMESTAMP'})
  UNION ALL
  SELECT imsi, cell, time
  FROM read_csv('input/NET*', delim = '\t', header = false, auto_detect = false, quote = '', escape = '',
                columns = {imsi: 'VARCHAR', imei: 'VARCHAR', cell: 'VARCHAR', time: 'TIMESTAMP', url: 'VARCHAR'})
), slotted AS (
  SELECT time::DATE AS day, imsi, cell, (epoch_ms(time) // 1000 % 86400)::INTEGER AS second,
         CASE WHEN second < 9 * 3600 THEN 9 WHEN second < 17 * 3600 THEN 17 ELSE 24 END AS slot_end
  FROM events
), gaps AS (
  SELECT day, imsi, cell, slot_end,
         lead(second, 1, slot_end * 3600) OVER (PARTITION BY day, imsi, slot_end ORDER BY second) - second AS gap
  FROM slotted
)
SELECT day, imsi, cell, CASE slot_end WHEN 9 THEN '00-09' WHEN 17 THEN '09-17' ELSE '17-24' END, sum(gap) / 60
FROM gaps
WHERE gap BETWEEN 1 AND 3600
GROUP BY day, imsi, slot_end, cell
ORDER BY day, imsi, slot_end, cell
