"""Two-level fractional factorials of minimum aberration.

A fraction's words are the products of factors that are constant over its runs. The shortest word's
length is its resolution; of two fractions, the better has fewer words at the first length where
they differ (Fries and Hunter, 1980).
"""

from functools import cache
from math import comb
from string import ascii_lowercase

import numpy as np
import pydoe

STARTS = 60
LONGEST = 8  # of the words that are counted


def fraction(factors: int, runs: int) -> np.ndarray:
    """(runs, factors) of -1 and 1. `runs` is a power of two, above the number of factors."""
    words = (
        "".join(letter for bit, letter in enumerate(ascii_lowercase) if column >> bit & 1)
        for column in _generators(factors, runs)[0]
    )
    return pydoe.fracfact(" ".join(words))


def resolution(factors: int, runs: int) -> int:
    """LONGEST, if it is that or more."""
    counts = _generators(factors, runs)[1]
    return next((length for length, count in enumerate(counts, 1) if count), LONGEST)


@cache
def _generators(factors: int, runs: int) -> tuple[list[int], tuple[int, ...]]:
    """Each factor's column, whose bits are the basic factors in it; and the counts of words.

    One column at a time is exchanged for the best other. The counts follow from the number of
    factors that each run changes from the first, by MacWilliams's identities.
    """
    basic = [1 << bit for bit in range(runs.bit_length() - 1)]
    changed = np.bitwise_count(np.arange(runs)[:, None] & np.arange(runs)).astype(int) % 2
    odd = np.flatnonzero(np.bitwise_count(np.arange(runs)) % 2)
    polynomials = np.array(
        [[_krawtchouk(j, w, factors) for j in range(1, LONGEST + 1)] for w in range(factors + 1)]
    )
    random, found = np.random.default_rng(0), []
    for start in range(STARTS if runs <= 64 else STARTS // 4):
        # Odd columns alone make no word of three, which exchanges are slow to discover.
        added = random.choice(odd if start % 2 else runs, factors - len(basic))
        counts, before = (0,) * LONGEST, None
        while counts != before:
            before = counts
            for place in range(len(added)):
                others = changed[[*basic, *np.delete(added, place)]].sum(axis=0)
                words = polynomials[others + changed].sum(axis=1) // runs  # (columns, lengths)
                added[place] = np.lexsort([random.random(runs), *words.T[::-1]])[0]
                counts = tuple(words[added[place]].tolist())
        found.append((counts, [*basic, *sorted(added.tolist())]))
    counts, columns = min(found)
    return columns, counts


def _krawtchouk(degree: int, weight: int, length: int) -> int:
    return sum(
        (-1) ** j * comb(weight, j) * comb(length - weight, degree - j) for j in range(degree + 1)
    )
