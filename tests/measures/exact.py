"""Every measure straight from its textbook formula, in exact or 60-digit arithmetic."""

import random
from fractions import Fraction
from math import comb

import mpmath as mp

mp.mp.dps = 60


def divide(top, bottom):
    """None stands for NULL."""
    if top is None or bottom is None or top == bottom == 0:
        return None
    return mp.sign(top) * mp.inf if bottom == 0 else mp.mpf(top) / mp.mpf(bottom)


def integrate_tail(log_density, start, step, end):
    """Integrate a density that falls from `start` towards `end`, on the scale of `step`."""
    points = [start + step * reach for reach in (0, 1, 3, 8, 20, 60, 200)]
    points = [point for point in points if (end - point) * step > 0] + [end] * (
        (end - points[-1]) * step <= 0
    )
    peak = log_density(start)
    return abs(
        mp.quad(lambda t: mp.exp(log_density(t) - peak), points, method="gauss-legendre", maxdegree=4)
    ) * mp.exp(peak)


def binomial_below(size, k):
    """P(X < k) for X ~ Binomial(size, 1/2)."""
    if k > size:
        return mp.mpf(1)
    if 2 * k > size + 1:
        return 1 - binomial_below(size, size + 1 - k)
    if k < 300:
        return mp.ldexp(sum(comb(size, j) for j in range(k)), -size)
    a, b = size + 1 - k, k
    scale = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    step = -1 / max(2 * mp.sqrt(size), mp.mpf(2 * (a - b)))
    return integrate_tail(
        lambda t: scale + (a - 1) * mp.log(t) + (b - 1) * mp.log(1 - t), mp.mpf(0.5), step, 0
    )


def poisson_tails(k, mean):
    """P(N < k) and P(N >= k) for N ~ Poisson(mean)."""
    if k == 0 or mean == 0:
        return (0, 1) if k == 0 else (1, 0)
    if k < 300:
        return mp.gammainc(k, mean, regularized=True), mp.gammainc(k, 0, mean, regularized=True)
    scale = mp.loggamma(k)
    step = 1 / max(mp.sqrt(k) / mean, abs((k - 1) / mean - 1))
    way = (-step, 0) if mean < k else (step, mp.inf)
    small = integrate_tail(lambda t: (k - 1) * mp.log(t) - t - scale, mean, *way)
    return (1 - small, small) if mean < k else (small, 1 - small)


def hypergeometric_from(n, n_a, n_b, k):
    """P(N >= k). The terms are integers in units of 2^-200 of the first."""
    if k <= max(0, n_a + n_b - n):
        return mp.mpf(1)
    if k * n < n_a * n_b:
        return 1 - hypergeometric_from(n, n_a, n - n_b, n_a - k + 1)
    first = mp.binomial(n_b, k) * mp.binomial(n - n_b, n_a - k) / mp.binomial(n, n_a)
    term, total = 1 << 200, 0
    while term > total >> 60:
        total += term
        term = term * (n_a - k) * (n_b - k) // ((k + 1) * (n - n_a - n_b + k + 1))
        k += 1
    return first * mp.ldexp(total, -200)


def hypergeometric_99th(n, n_a, n_b):
    """The least k with P(N > k) <= 1/100, by stepping down from three deviations and more above the mean."""
    if min(n_a, n_b) == 0:
        return 0
    mean = n_a * n_b / n
    k = min(n_a, n_b, round(mean + 3 * (mean * (n - n_a) * (n - n_b)) ** 0.5 / n) + 5)
    hundredth = (1 << 200) // 100 + (1 << 150)  # a tie passes, in spite of the rounding of the sums
    tail = int(mp.ldexp(hypergeometric_from(n, n_a, n_b, k), 200))
    term = int(mp.ldexp(mp.binomial(n_b, k) * mp.binomial(n - n_b, n_a - k) / mp.binomial(n, n_a), 200))
    assert tail - term <= hundredth
    while tail <= hundredth:
        k -= 1
        term = term * (k + 1) * (n - n_a - n_b + k + 1) // ((n_a - k) * (n_b - k))
        tail += term
    return k


def entropy(p):
    return -sum(q * mp.log(q, 2) for q in (p, 1 - p) if q)


class Rule:
    """Each measure is a method."""

    def __init__(self, n, n_a, n_b, n_ab, omega=2):
        self.n, self.n_a, self.n_b, self.n_ab, self.omega = n, n_a, n_b, n_ab, mp.mpf(omega)
        self.c, self.m = n_a - n_ab, n - n_b
        self.d = self.m - self.c
        self.expected_against = Fraction(n_a * self.m, n or 1)
        self.expected = Fraction(n_a * n_b, n or 1)

    def support(self):
        return divide(self.n_ab, self.n)

    def coverage(self):
        return divide(self.n_a, self.n)

    def confidence(self):
        return divide(self.n_ab, self.n_a)

    def ipee(self):
        return binomial_below(self.n_a, self.n_ab)

    def ipee_log10_p(self):
        return mp.log10(binomial_below(self.n_a, self.c + 1))

    def inclusion(self):
        if 2 * self.c >= min(self.n_a, self.m):
            return 0
        first, second = (1 - entropy(mp.mpf(self.c) / total) ** self.omega for total in (self.n_a, self.m))
        return (first * second) ** (1 / (2 * self.omega))

    def ip3e(self):
        return mp.sqrt(self.ipee() * (self.inclusion() + 1) / 2)

    def sebag_schoenauer(self):
        return divide(self.n_ab, self.c)

    def example_rate(self):
        return divide(self.n_ab - self.c, self.n_ab)

    def ganascia(self):
        return divide(self.n_ab - self.c, self.n_a)

    def least_contradiction(self):
        return divide(self.n_ab - self.c, self.n_b)

    def lift(self):
        return divide(self.n_ab, self.expected)

    def phi(self):
        margins = self.n_a * self.n_b * (self.n - self.n_a) * self.m
        return divide(self.n * self.n_ab - self.n_a * self.n_b, mp.sqrt(margins))

    def loevinger(self):
        return divide(self.expected_against - self.c, self.expected_against)

    def conviction(self):
        return divide(self.expected_against, self.c)

    def odds_ratio(self):
        return divide(self.n_ab * self.d, self.c * (self.n_b - self.n_ab))

    def odds_multiplier(self):
        return divide(self.n_ab * self.m, self.n_b * self.c)

    def tic(self):
        def reduced(top, bottom):
            return 1 if 2 * top <= bottom else entropy(mp.mpf(top) / bottom)

        if self.n_a == 0 or self.m == 0:
            return None
        first = 1 - reduced(self.n_ab, self.n_a) / mp.mpf(reduced(self.n_b, self.n))
        second = 1 - reduced(self.d, self.m) / mp.mpf(reduced(self.n - self.n_a, self.n))
        return 0 if min(first, second) < 0 else mp.sqrt(first * second)

    def implication_index(self):
        return divide(self.c - self.expected_against, mp.sqrt(self.expected_against))

    def implication_intensity(self):
        return poisson_tails(self.c + 1, mp.mpf(self.expected_against))[1] if self.n else None

    def entropic_intensity(self):
        return mp.sqrt(self.implication_intensity() * self.inclusion()) if self.n else None

    def implifiance(self):
        if self.n_a == 0 or self.m == 0:
            return None
        return self.implication_intensity() * mp.root(self.confidence() * divide(self.d, self.m), 4)

    def likelihood_of_link(self):
        return poisson_tails(self.n_ab, mp.mpf(self.expected))[0] if self.n else None

    def oriented_chi2(self):
        return divide(self.n_ab - self.expected, mp.sqrt(self.expected))

    def rule_interest(self):
        return mp.mpf(self.n_ab - self.expected) if self.n else None

    def leverage(self):
        return divide(self.rule_interest(), self.n)

    def chi_squared(self):
        return None if self.phi() is None else self.n * self.phi() ** 2

    def fisher_p(self):
        return hypergeometric_from(self.n, self.n_a, self.n_b, self.n_ab)

    def consequent_support(self):
        return divide(self.n_b, self.n)

    def recall(self):
        return divide(self.n_ab, self.n_b)

    def ralambondrainy(self):
        return divide(self.c, self.n)

    def laplace(self):
        return divide(self.n_ab + 1, self.n_a + 2)

    def rule_power_factor(self):
        return self.support() * self.confidence() if self.n_a else None

    def both_confidences(self, combine):
        return combine(self.confidence(), self.recall()) if self.n_a and self.n_b else None

    def cosine(self):
        return self.both_confidences(lambda one, other: mp.sqrt(one * other))

    def kulczynski(self):
        return self.both_confidences(lambda one, other: (one + other) / 2)

    def max_confidence(self):
        return self.both_confidences(max)

    def jaccard_index(self):
        return divide(self.n_ab, self.n - self.d)

    def imbalance_ratio(self):
        return divide(abs(self.n_a - self.n_b), self.n - self.d)

    def standardized_lift(self):
        if not self.expected:
            return None
        least = max(self.n_a + self.n_b - self.n, 1) / self.expected
        return divide(self.n_ab / self.expected - least, Fraction(self.n, max(self.n_a, self.n_b)) - least)

    def casual_support(self):
        return divide(self.n_a + self.n_b - 2 * self.c, self.n)

    def casual_confidence(self):
        if self.n_a == 0:
            return None
        return 1 - divide(self.c, self.n) * (divide(1, self.n_a) + divide(1, self.n_b))

    def added_value(self):
        return self.confidence() - self.consequent_support() if self.n_a else None

    def varying_liaison(self):
        return self.lift() - 1 if self.expected else None

    def confidence_without(self):
        return divide(self.n_b - self.n_ab, self.n - self.n_a)

    def confidence_difference(self):
        return self.confidence() - self.confidence_without() if 0 < self.n_a < self.n else None

    def relative_risk(self):
        return divide(self.confidence(), self.confidence_without())

    def importance(self):
        return mp.log10(self.laplace() / divide(self.n_b - self.n_ab + 1, self.n - self.n_a + 2))

    def zhang(self):
        bound = max(self.n_ab * (self.n - self.n_a), self.n_a * (self.n_b - self.n_ab))
        return divide(self.n * self.n_ab - self.n_a * self.n_b, bound)

    def yule(self, power):
        odds = self.odds_ratio()
        return None if odds is None else 1 - 2 / (odds**power + 1)

    def yule_q(self):
        return self.yule(1)

    def yule_y(self):
        return self.yule(0.5)

    def agreements(self):
        """The share of baskets on which the sides agree, and that share under independence."""
        by_chance = Fraction(self.n_a * self.n_b + (self.n - self.n_a) * self.m, self.n**2 or 1)
        return Fraction(self.n_ab + self.d, self.n or 1), by_chance

    def kappa(self):
        seen, by_chance = self.agreements()
        return divide(seen - by_chance, 1 - by_chance) if self.n else None

    def collective_strength(self):
        seen, by_chance = self.agreements()
        return divide(seen * (1 - by_chance), by_chance * (1 - seen))

    def relative_linkage(self):
        gap = self.n_ab - self.expected
        return divide(
            gap, gap + min(self.c, self.n_b - self.n_ab) if gap > 0 else gap - min(self.n_ab, self.d)
        )

    def goodman_kruskal_lambda(self):
        blind = max(self.n_b, self.m)
        return divide(max(self.n_ab, self.c) + max(self.n_b - self.n_ab, self.d) - blind, self.n - blind)

    def hyper_confidence(self):
        return 1 - self.fisher_p()

    def hyper_lift(self):
        return divide(self.n_ab, hypergeometric_99th(self.n, self.n_a, self.n_b))

    def chi_squared_p(self):
        return None if self.phi() is None else mp.erfc(mp.sqrt(self.chi_squared() / 2))

    def gini(self):
        def purity(p):
            return p**2 + (1 - p) ** 2

        if not 0 < self.n_a < self.n:
            return None
        share = self.coverage()
        split = share * purity(self.confidence()) + (1 - share) * purity(self.confidence_without())
        return split - purity(self.consequent_support())

    def nats(self, row, with_b):
        """What one row of the table adds to the mutual information."""
        cells = ((with_b, self.n_b), (row - with_b, self.m))
        total = sum(cell * mp.log(divide(cell * self.n, row * column)) for cell, column in cells if cell)
        return divide(total, self.n)

    def j_measure(self):
        return self.nats(self.n_a, self.n_ab)

    def mutual_information(self):
        if self.phi() is None:
            return None
        shared = self.j_measure() + self.nats(self.n - self.n_a, self.n_b - self.n_ab)
        return shared / mp.log(2) / min(entropy(self.coverage()), entropy(self.consequent_support()))


def value(name, counts, omega=2):
    """The exact score rounded to a float, with NaN for NULL."""
    found = getattr(Rule(*counts, omega), name)()
    return float("nan") if found is None else float(found)


def small_tables(largest=5):
    """Every table of up to `largest` baskets: between them they reach each 0/0 and infinity."""
    return [
        (n, n_a, n_b, n_ab)
        for n in range(largest + 1)
        for n_a in range(n + 1)
        for n_b in range(n + 1)
        for n_ab in range(max(0, n_a + n_b - n), min(n_a, n_b) + 1)
    ]


def hard_tables(count, seed, digits=12):
    """Tables of up to 10^digits baskets, most of them near equilibrium, independence or an edge."""
    rng = random.Random(seed)

    def margin(n):
        size = round(n ** rng.random())
        return rng.choice([size, n - size, rng.randint(0, n), rng.randint(0, n)])

    tables = []
    for _ in range(count):
        n = rng.choice([10**digits, round(10 ** rng.uniform(1, digits)), round(10 ** rng.uniform(2, 4))])
        n_a, n_b = margin(n), margin(n)
        low, high = max(0, n_a + n_b - n), min(n_a, n_b)
        reach = rng.gauss(0, 1) * rng.choice([0, 1e-3, 1, 1, 4, 20])
        n_ab = rng.choice(
            [
                (n_a + reach * n_a**0.5) / 2 + rng.randint(-1, 1),
                n_a - (n - n_b + reach * (n - n_b) ** 0.5) / 2,
                n_a * n_b / n + reach * (min(n_a, n - n_a) * min(n_b, n - n_b) / n) ** 0.5,
                rng.choice([low + rng.randint(0, 20), high - rng.randint(0, 20), rng.randint(low, high)]),
            ]
        )
        tables.append((n, n_a, n_b, min(max(round(n_ab), low), high)))
    return tables
