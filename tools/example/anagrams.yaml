# Words that are made of the same letters.
input: words
mapper: letters
reducer: anagrams
output: anagrams.tsv
