# The minutes that each subscriber stayed at each cell, in each slot of each day.
# For one day only: --set mapper.date=2012-09-12
input: samples/dwell
mapper: {type: cell_events, timepoints: 09-17-24}
reducer: dwell_time
on_bad_record: skip
output: out/dwell.txt
