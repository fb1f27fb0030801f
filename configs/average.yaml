# The mean score of each name. A line is "name score".
input: samples/average
mapper: {type: fields, key: 1, value: 2}
reducer: average
output: out/average.tsv
