# How often each word occurs.
input: samples/wordcount
mapper: words
reducer: count
output: out/wordcount.tsv
