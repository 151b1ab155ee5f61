"""A shorter way to the frequent sets on Spark, when few items can be frequent.

At a high support the levels are small, and the time goes into shuffling all the lines and into
starting jobs. Here each basket becomes a few words of bits before the one shuffle, and the subsets
of the different baskets are counted in one job.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from rulesql.runtime.sqltext import fill
from rulesql.warehouse.levels import Levels, Step

_MOST_ITEMS = 256
_LONGEST = 3
_WORD = 64
# Spark's estimate of a distinct count has a standard error of 5%.
_LEAST_SHARE_OF_ESTIMATE = 0.8
# Nothing is pruned, so past this many steps, and this many for each basket, the levels are quicker.
_STEPS = 30_000_000
_STEPS_PER_BASKET = 300


def count_by_masks(levels: Levels, max_len: int, create: Callable[[Step], None]) -> Levels | None:
    """The job with its frequent sets counted, or None if it is not one for this way."""
    engine = levels.engine
    if engine.dialect != "spark" or levels.by or max_len > _LONGEST:
        return None
    source = engine.quote(*levels.source)
    least_lines = levels.thresholds.least_count(_fewest_baskets(levels))
    candidates = levels.table("candidates")
    query = fill(
        "warehouse/spark/candidates",
        item=levels.item.exact,
        source=source,
        least_lines=least_lines,
        most=_MOST_ITEMS + 1,
    )
    create(Step(candidates, query))
    [(items,)] = engine.run(f"select count(*) from {candidates}")
    if not 2 <= items <= _MOST_ITEMS:
        return None

    words = [f"word_{number}" for number in range(math.ceil(items / _WORD))]
    masks = levels.table("masks")
    create(Step(masks, _masks(levels, candidates, words)))
    size = " + ".join(f"bit_count({word})" for word in words)
    [(n, steps)] = engine.run(f"select sum(baskets), sum(pow({size}, {max_len})) from {masks}")
    if not n or levels.thresholds.least_count(n) < least_lines:  # the estimate was too high
        return None
    if steps > max(_STEPS, _STEPS_PER_BASKET * n):
        return None

    sets = levels.table("sets")
    query = fill(
        "warehouse/spark/subsets",
        last_code=items - 1,
        words=", ".join(words),
        masks=masks,
        n=n,
        triples=max_len == _LONGEST,
        candidates=candidates,
        is_frequent=levels.is_frequent,
    )
    create(Step(sets, query))
    tests = {1: "code_2 is null", 2: "code_2 is not null and code_3 is null", 3: "code_3 is not null"}
    return replace(
        levels, counted={size: f"(select * from {sets} where {test})" for size, test in tests.items()}
    )


def _fewest_baskets(levels: Levels) -> int:
    """A number that the baskets are all but sure to reach. Without a least support it plays no part."""
    if not levels.thresholds.support:
        return 0
    key = ", ".join(column.exact for column in levels.basket.values())
    source = levels.engine.quote(*levels.source)
    [(estimate,)] = levels.engine.run(
        f"select approx_count_distinct(xxhash64({key})) from {source} where {levels.has_basket}"
    )
    return int(estimate * _LEAST_SHARE_OF_ESTIMATE)


def _masks(levels: Levels, candidates: str, words: list[str]) -> str:
    bits = [
        f"bit_or(if(code div {_WORD} = {number}, shiftleft(1L, code % {_WORD}), 0L)) as {word}"
        for number, word in enumerate(words)
    ]
    keys = {f"basket_{number}": column.exact for number, column in enumerate(levels.basket.values())}
    return fill(
        "warehouse/spark/masks",
        words=", ".join(words),
        bits=", ".join(bits),
        keys=", ".join(f"{value} as {name}" for name, value in keys.items()),
        item=levels.item.exact,
        source=levels.engine.quote(*levels.source),
        has_basket=levels.has_basket,
        candidates=candidates,
        basket=", ".join(keys),
    )
