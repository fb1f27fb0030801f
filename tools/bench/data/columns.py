"""Random columns: the populations that keys come from, and draws from them."""

import string
import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bench.data.workload import Workload

Integers = NDArray[np.int64]

_CHINESE = "".join(chr(code) for code in range(0x4E00, 0x4E00 + 3500))
_SPELLING_BATCH = 1 << 20


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def _spell(rng: np.random.Generator, alphabet: str, lengths: Integers) -> pl.Series:
    letters = np.array([letter.encode() for letter in alphabet])
    batches = []
    for batch in np.split(lengths, range(_SPELLING_BATCH, len(lengths), _SPELLING_BATCH)):
        width = int(batch.max())
        grid = letters[rng.integers(len(letters), size=(len(batch), width), dtype=np.uint16)]
        words = pl.Series(grid.view(f"S{width * letters.itemsize}").ravel()).cast(pl.String)
        batches.append(words.str.head(pl.Series(batch)))
    return pl.concat(batches, rechunk=True)


class Columns:
    """Draws the columns of one stream of lines.

    Populations depend on the workload alone, so that a file added later meets the stored keys.
    Draws also depend on `purpose`, so that it repeats no lines.
    """

    def __init__(self, workload: Workload, purpose: str) -> None:
        self.workload = workload
        self.rng = random_stream(workload.seed, purpose)

    def names(
        self, kind: str, count: int, shortest: int, longest: int, alphabet: str = string.ascii_lowercase
    ) -> pl.Series:
        """A population of random names; a few of the short ones may repeat."""
        rng = random_stream(self.workload.seed, kind)
        return _spell(rng, alphabet, shortest + rng.binomial(longest - shortest, 0.5, count))

    def keys(
        self,
        kind: str,
        standard_count: int,
        shortest: int,
        longest: int,
        alphabet: str = string.ascii_lowercase,
        prefix: str = "",
    ) -> pl.Series:
        """A population of names whose number and shape follow the workload."""
        shapes = self.workload.key_shapes
        if "short" in shapes:
            shortest, longest, alphabet, prefix = 4, 6, string.ascii_lowercase, ""
        if "chinese" in shapes:
            shortest, longest, alphabet = max(2, shortest // 3), max(2, longest // 2), _CHINESE
        keys = prefix + self.names(kind, self.workload.scaled(standard_count), shortest, longest, alphabet)
        if "long" in shapes:
            # Long keys, such as URLs and paths, mostly differ near their ends.
            stems = self.names("stems", 16, 40, 60, alphabet)
            keys = stems.gather(np.arange(len(keys)) % len(stems)) + keys
        return keys

    def zipf(self, population: int, count: int) -> Integers:
        """Indexes whose frequency is inversely proportional to their rank."""
        ranks: Integers = np.exp(self.rng.random(count) * np.log(population + 1)).astype(np.int64)
        return ranks - 1

    def key_indexes(self, population: int, count: int, *, skewed: bool = False) -> Integers:
        """Indexes of keys; the workload's shape overrules the job's own `skewed`."""
        shapes = self.workload.key_shapes
        if "skewed" in shapes or (skewed and "uniform" not in shapes):
            return self.zipf(population, count)
        return self.rng.integers(population, size=count)

    def draw_keys(self, keys: pl.Series, count: int, *, skewed: bool = False) -> pl.Series:
        return keys.gather(self.key_indexes(len(keys), count, skewed=skewed))

    def popular(self, values: pl.Series | Sequence[str], count: int) -> pl.Series:
        """Draws values, the first ones most often."""
        return pl.Series(values).gather(self.zipf(len(values), count))

    def integers(self, low: int, high: int, count: int) -> pl.Series:
        return pl.Series(self.rng.integers(low, high, count, endpoint=True))

    def long_tailed(self, median: int, count: int) -> pl.Series:
        return pl.Series((self.rng.lognormal(0, 1, count) * median).astype(np.int64) + 1)

    def prices(self, count: int) -> pl.Series:
        cents = self.long_tailed(2500, count)
        return (cents // 100).cast(pl.String) + "." + (cents % 100).cast(pl.String).str.zfill(2)
