"""Word count's reducer, as a Hadoop Streaming user would write it."""

import itertools
import sys

pairs = (line.split("\t") for line in sys.stdin)
for word, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
    sys.stdout.write(f"{word}\t{sum(int(count) for _, count in group)}\n")
