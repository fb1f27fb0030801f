# The ten pages that were asked for most.
input: {path: input, format: access_log}
mapper: {type: fields, key: path}
reducer: count
output: {sort_by: -count, limit: 10}
