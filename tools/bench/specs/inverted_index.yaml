# Each word with the files that hold it, and how often.
input: input
mapper: {type: words, value: $file}
reducer: tally
