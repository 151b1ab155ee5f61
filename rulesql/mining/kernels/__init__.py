"""The compiled loops of the miner, each named for its algorithm.

`projection` and `frequent_items` work on baskets. `eclat` finds the frequent itemsets and writes them
as a `tree`, which `rules` splits into rules. `lcm` finds the closed or the maximal itemsets.

Items are ranks here: 0 is the most frequent. Hot loops cast an index to an unsigned type, which
spares numba its test for a negative one.
"""
