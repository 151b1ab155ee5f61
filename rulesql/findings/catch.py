"""The best rules that a thread has met, in a fixed amount of memory."""

from typing import NamedTuple

import numpy as np

from rulesql.findings.novelty import NO_ITEM
from rulesql.runtime.jit import step


class Catch(NamedTuple):
    """The rules that one thread has kept. When it is full the bar rises, and it drops those below.

    Attributes:
        rules: (capacity, max_len) The rules, each padded with `NO_ITEM`.
        scores: (capacity,) Their scores.
        size: (1,) How many there are.
        bar: (1,) The lowest score that is still wanted.
    """

    rules: np.ndarray
    scores: np.ndarray
    size: np.ndarray
    bar: np.ndarray

    @classmethod
    def empty(cls, capacity: int, max_len: int, bar: float) -> "Catch":
        rules = np.empty((capacity, max_len), np.int32)
        return cls(rules, np.empty(capacity), np.zeros(1, np.int64), np.full(1, bar))


@step
def keep(catch: Catch, rule: np.ndarray, score: float) -> None:
    row = catch.size[0]
    catch.rules[row] = NO_ITEM
    for place in range(len(rule)):
        catch.rules[row, place] = rule[place]
    catch.scores[row] = score
    catch.size[0] += 1
    if catch.size[0] == len(catch.scores):
        _raise_bar(catch)


@step
def _raise_bar(catch: Catch) -> None:
    """Make room by dropping the rules that score no more than the mean."""
    total = 0.0
    lowest = np.inf
    for score in catch.scores:
        total += score
        lowest = min(lowest, score)
    catch.bar[0] = max(catch.bar[0], np.nextafter(max(total / len(catch.scores), lowest), np.inf))
    n_kept = 0
    for row in range(len(catch.scores)):
        if catch.scores[row] >= catch.bar[0]:
            catch.scores[n_kept] = catch.scores[row]
            for place in range(catch.rules.shape[1]):
                catch.rules[n_kept, place] = catch.rules[row, place]
            n_kept += 1
    catch.size[0] = n_kept
