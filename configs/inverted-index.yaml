# For each word, the files that hold it and how often.
input: samples/inverted-index
mapper: {type: words, split: unicode, lowercase: true, value: $file}
reducer: tally
output: out/inverted-index.tsv
