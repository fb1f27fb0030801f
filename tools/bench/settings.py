"""How to measure, whatever the suite."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.process import Timing

STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {"best": min, "median": statistics.median}


@dataclass(frozen=True)
class Settings:
    refold: Path
    work: Path
    peers: Sequence[str]
    repeats: int
    statistic: str
    threads: int
    memory: str | None
    scale: float = 1  # of the daemon's counts and durations

    def summarize(self, timings: Sequence[Timing]) -> Timing:
        """The chosen statistic of the times, with the highest peak."""
        seconds = STATISTICS[self.statistic]([timing.seconds for timing in timings])
        return Timing(seconds, max(timing.peak_bytes for timing in timings))

    def interleave(self, *contenders: Callable[[], Timing], quick: bool = False) -> list[Timing]:
        """Runs the contenders in turn, so that a drift in the machine's speed meets all alike."""
        rounds = self.quick_repeats if quick else self.repeats
        by_round = [[contender() for contender in contenders] for _ in range(rounds)]
        return [self.summarize(timings) for timings in zip(*by_round, strict=True)]

    def repeat(self, action: Callable[[], Timing], *, quick: bool = False) -> Timing:
        return self.interleave(action, quick=quick)[0]

    @property
    def quick_repeats(self) -> int:
        """For commands that take milliseconds: they are noisier, and cheap to repeat."""
        return 3 * self.repeats
