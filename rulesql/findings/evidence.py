"""Evidence is -ln p: how unlikely a count is, given the count that was expected."""

from math import lgamma, log, log1p

from rulesql.runtime.jit import lean_kernel, step

_NEGLIGIBLE = 1e-17


@lean_kernel
def evidence(trials: int, successes: int, expected: float) -> float:
    """-ln P(X >= successes) for X ~ Binomial(trials, expected / trials); 0 unless there is an excess.

    The trials really have unequal chances. One chance for all gives the heavier tail, so this errs on the
    safe side (Hoeffding 1956).

    >>> round(evidence(3, 3, 1.5), 4) == round(log(8), 4)
    True
    """
    if successes <= expected:
        return 0.0
    chance = expected / trials
    failures = trials - successes
    log_first_term = lgamma(trials + 1.0) - lgamma(successes + 1.0) - lgamma(failures + 1.0)
    log_first_term += successes * log(chance) + failures * log1p(-chance)
    odds = chance / (1 - chance)
    term = 1.0
    total = 1.0
    for count in range(successes, trials):
        term *= odds * (trials - count) / (count + 1)
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return -log_first_term - log(total)


@step
def evidence_ceiling(trials: int, successes: int, expected: float) -> float:
    """A quick upper bound of `evidence`.

    The tail is at least its first term, which is at least exp(-deviance) / sqrt(2 * trials).
    """
    if successes <= expected:
        return 0.0
    failures = trials - successes
    deviance = successes * log(successes / expected)
    if failures > 0:
        deviance += failures * log(failures / (trials - expected))
    return deviance + log(2.0 * trials) / 2
