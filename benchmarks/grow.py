"""A corpus ten times larger, whose n-grams grow about as those of real text do.

Each copy after the first keeps the commonest words, swaps each other word for one of nearly the
same frequency, and respells some of the rare ones. Usage: python -m benchmarks.grow IN OUT
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

COPIES, KEPT, BAND, RARE, RESPELLED = 10, 150, 8, 30_000, 0.25


def grow(source: Path, target: Path):
    tokens = source.read_bytes().replace(b"\n", b" \n ").split(b" ")
    words = [word for word, _ in Counter(tokens).most_common()]
    numbers = {word: rank for rank, word in enumerate(words)}
    ranks = np.fromiter(map(numbers.get, tokens), np.int32)
    rng = np.random.default_rng(0)
    with target.open("wb") as out:
        for copy in range(COPIES):
            places = np.arange(len(words))
            shuffled = places + (places >= KEPT) * rng.uniform(0, BAND * bool(copy), len(words))
            spelled = np.array(words, object)[np.argsort(shuffled)]
            fresh = (places >= RARE) & (rng.random(len(words)) < RESPELLED * bool(copy))
            spelled[fresh] += bytes([ord("a") + copy]) * 2
            out.write(b" ".join(spelled[ranks].tolist()).replace(b" \n ", b"\n"))


if __name__ == "__main__":
    grow(*map(Path, sys.argv[1:]))
