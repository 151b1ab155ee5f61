"""Implicative analysis straight from its formulas. A table is a dict of lists, with None for unknown."""

from itertools import combinations, permutations
from math import comb, exp, log, sqrt

import mpmath as mp


def pair(table, first, second, law):
    """The intensity and the similarity, with as many digits as mpmath is set to keep."""
    rows = [
        (mp.mpf(a), mp.mpf(b)) for a, b in zip(table[first], table[second], strict=True) if None not in (a, b)
    ]
    n = len(rows)
    against = sum(a * (1 - b) for a, b in rows)
    expected = sum(a for a, _ in rows) * sum(1 - b for _, b in rows) / n
    if law == "poisson" and set(table[first] + table[second]) <= {0, 1, None}:
        intensity = 1 - sum(
            mp.exp(-expected) * expected**k / mp.factorial(k) for k in range(int(against) + 1)
        )
    else:
        variance = sum(a**2 for a, _ in rows) * sum((1 - b) ** 2 for _, b in rows) / n
        intensity = 1 - mp.ncdf((against - expected) / mp.sqrt(variance))
    together = sum(a for a, _ in rows) * sum(b for _, b in rows) / n
    return intensity, mp.ncdf((sum(a * b for a, b in rows) - together) / mp.sqrt(together))


def cohesion(intensity):
    entropy = -sum(p * mp.log(p, 2) for p in (intensity, 1 - intensity))
    return mp.sqrt(1 - entropy**2) if intensity > 0.5 else 0


def tree(table, index, law):
    """A dict for each level."""
    names = sorted(table)
    which = 0 if index == "cohesion" else 1
    strength = {names: pair(table, *names, law)[which] for names in permutations(names, 2)}
    cohesions = {names: cohesion(value) for names, value in strength.items()} if index == "cohesion" else {}

    def value(sides):
        left, right = sides
        if index == "similarity":
            return max(strength[a, b] for a in left for b in right) ** (len(left) * len(right))
        inside = list(combinations(left + right, 2))
        return mp.fprod(cohesions[each] for each in inside) ** (mp.mpf(1) / len(inside))

    classes, levels, agreements = [[name] for name in names], [], [0]
    couples = permutations if index == "cohesion" else combinations
    while len(classes) > 1:
        left, right = best = max(couples(classes, 2), key=value)
        if value(best) == 0:
            break
        classes = [left + right if each is left else each for each in classes if each is not right]
        joined = {each for members in classes for each in combinations(members, 2)}
        wins = sum(strength[one] > strength[other] for one in joined for other in strength.keys() - joined)
        size = len(joined) * (len(strength) - len(joined))
        agreements.append((wins - size / 2) / sqrt(size * (len(strength) + 1) / 12))
        generic = max(((a, b) for a in left for b in right), key=strength.get)
        levels.append(
            {
                "antecedent": left,
                "consequent": right,
                index: float(value(best)),
                "generic_pair": list(generic),
            }
        )
    rises = [after - before for before, after in zip(agreements, agreements[1:], strict=False)]  # noqa: RUF007
    for i, level in enumerate(levels):
        level["significant"] = all(rises[i] > rises[j] for j in (i - 1, i + 1) if 0 <= j < len(rises))
    return levels


def contributions(table, levels, level):
    """Each individual's contribution to one level's class, or None."""
    members = set(level["antecedent"] + level["consequent"])
    nodes = [
        each["generic_pair"] for each in levels if set(each["antecedent"] + each["consequent"]) <= members
    ]

    def psi(a, b):
        return 0.5 + a / 2 + log(1 + (b - a) / 5) if b >= a else 0.5 - a / 2 + b * exp(b - a)

    found = []
    for row in range(len(table[nodes[0][0]])):
        values = [(table[a][row], table[b][row]) for a, b in nodes]
        squares = [(1 - psi(a, b)) ** 2 for a, b in values if None not in (a, b)]
        found.append(1 - sqrt(sum(squares) / len(squares)) if squares else None)
    return found


def optimal_group(amounts):
    ranked = sorted(
        (row for row, amount in enumerate(amounts) if amount is not None), key=lambda row: -amounts[row]
    )
    n = len(ranked)
    mean = sum(amounts[row] for row in ranked) / n

    def variance(size):
        return size / (n - size) * (sum(amounts[row] for row in ranked[:size]) / size - mean) ** 2

    size = 1
    while size < n - 1 and variance(size + 1) >= variance(size):
        size += 1
    return set(ranked[:size])


def risk(size, share, overlap):
    return sum(comb(size, k) * share**k * (1 - share) ** (size - k) for k in range(overlap + 1, size + 1))
