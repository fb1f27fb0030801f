# Numbers in ascending order, each after its position.
input: samples/sort
mapper: {type: lines, as: number}
reducer: rank
output: out/sort.tsv
