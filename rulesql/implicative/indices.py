"""The indices of every ordered pair of variables, as square matrices: `[i, j]` is for i -> j.

Probabilities are kept as log-odds, `ln(p / (1 - p))`, which still differ where `p` rounds to 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # whose modules load on first use

from rulesql.implicative.variables import Variable
from rulesql.measures import REGISTRY
from rulesql.measures.kernels import score

_BLOCK = 1 << 19  # values taken at a time
_CERTAIN = 40.0  # the log-odds from which exp(-log_odds) is lost beside 1


class Sums(NamedTuple):
    """Sums over the individuals for whom `a` and `b` are known. On 0/1 data the first four are counts."""

    n: np.ndarray
    a: np.ndarray
    b: np.ndarray
    ab: np.ndarray
    a_squared: np.ndarray
    not_b_squared: np.ndarray


def sums_of(variables: Sequence[Variable]) -> Sums:
    size = len(variables)
    n, a, ab, a_squared, not_b_squared = np.zeros((5, size, size))
    rows = max(_BLOCK // size, 1)
    for start in range(0, len(variables[0].values), rows):
        block = np.stack([variable.values[start : start + rows] for variable in variables])  # (size, rows)
        known = np.isfinite(block).astype(float)
        values = np.nan_to_num(block)
        n += known @ known.T
        a += values @ known.T
        ab += values @ values.T
        a_squared += values**2 @ known.T
        not_b_squared += known @ ((known - values) ** 2).T
    return Sums(n, a, a.T, ab, a_squared, not_b_squared)


def implication_index(sums: Sums) -> np.ndarray:
    """Counter-examples above what chance would give, in standard deviations."""
    variance = sums.n * sums.a_squared * sums.not_b_squared
    return _ratio(sums.a * sums.b - sums.n * sums.ab, np.sqrt(variance))


def intensity_log_odds(sums: Sums, is_poisson: np.ndarray) -> np.ndarray:
    """Of the implication intensity: under Poisson's law where `is_poisson`, and else under the normal law."""
    log_odds = _normal_log_odds(-implication_index(sums))
    counts = [each[is_poisson] for each in (sums.n, sums.a, sums.b, sums.ab)]
    log_odds[is_poisson], _ = score(REGISTRY["implication_intensity"].rank_key, counts)
    return log_odds


def similarity_log_odds(sums: Sums) -> np.ndarray:
    """Of Lerman's similarity, which is under the normal law."""
    margins = sums.a * sums.b
    return _normal_log_odds(_ratio(sums.n * sums.ab - margins, np.sqrt(sums.n * margins)))


def confidence(sums: Sums) -> np.ndarray:
    return _ratio(sums.ab, sums.a)


def implifiance(sums: Sums, intensity: np.ndarray) -> np.ndarray:
    neither = np.maximum(sums.n - sums.a - sums.b + sums.ab, 0)  # graded sums may round to under 0
    return intensity * (confidence(sums) * _ratio(neither, sums.n - sums.b)) ** 0.25


def cohesion_loss(log_odds: np.ndarray) -> np.ndarray:
    """`ln(-ln(cohesion))` from the log-odds of the intensity: the lower the better, and infinite at 0.

    Cohesion is `sqrt(1 - H ** 2)`, where H is the intensity's entropy in bits, and is 0 under one half.
    """
    loss = np.full(log_odds.shape, np.inf)
    likely = (log_odds > 0) & (log_odds < _CERTAIN)
    x = log_odds[likely]
    entropy = np.minimum((np.logaddexp(0, -x) + x * scipy.special.expit(-x)) / np.log(2), 1)
    with np.errstate(divide="ignore"):
        loss[likely] = np.log(-np.log1p(-(entropy**2)) / 2)
    certain = log_odds >= _CERTAIN
    x = log_odds[certain]
    log_entropy = np.log1p(x) - x - np.log(np.log(2))
    loss[certain] = 2 * log_entropy - np.log(2)
    return loss


def similarity_loss(log_odds: np.ndarray) -> np.ndarray:
    """`ln(-ln(similarity))` from its log-odds, and infinite for NaN."""
    log_odds = np.where(np.isnan(log_odds), -np.inf, log_odds)
    uncertain = np.log(np.logaddexp(0, -np.minimum(log_odds, _CERTAIN)))
    return np.where(log_odds < _CERTAIN, uncertain, -log_odds)


def from_loss(loss: np.ndarray) -> np.ndarray:
    """The cohesion or the similarity that has this loss."""
    return np.exp(-np.exp(loss))


def _normal_log_odds(z: np.ndarray) -> np.ndarray:
    return scipy.special.log_ndtr(z) - scipy.special.log_ndtr(-z)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)
