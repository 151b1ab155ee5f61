"""The tails of four distributions, as the compiled kernels run them. `plain` has bodies for SQL engines.

A small tail keeps its relative accuracy, because IP3E and the entropic intensity take its root. The
log-odds of a tail, `ln(p / (1 - p))`, stay finite and distinct after `p` has rounded to 0 or 1.
"""

from rulesql.measures.tails.binomial import binomial_below, binomial_log_odds, log_binomial_below
from rulesql.measures.tails.hypergeometric import (
    hypergeometric_99th,
    hypergeometric_from,
    hypergeometric_log_odds,
)
from rulesql.measures.tails.normal import normal_above
from rulesql.measures.tails.poisson import poisson_below, poisson_from, poisson_log_odds

__all__ = [
    "binomial_below",
    "binomial_log_odds",
    "hypergeometric_99th",
    "hypergeometric_from",
    "hypergeometric_log_odds",
    "log_binomial_below",
    "normal_above",
    "poisson_below",
    "poisson_from",
    "poisson_log_odds",
]
