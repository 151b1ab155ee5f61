"""Fit the correction that makes the normal curve exact for Binomial(size, 1/2), and print it.

With s = size + 1, u = (2k - s) / s and v = sign(u) * sqrt(s * ((1+u) ln(1+u) + (1-u) ln(1-u))),
P(X < k) = Phi(v * (1 + g)) for a small g that is smooth in w = u^2 and r = 1 / s. This script
prints the body of `rulesql.measures.tails.binomial.normal_correction`, a least-squares polynomial for g.

    python examples/fit_binomial_tail.py
"""

from math import comb, isqrt

import mpmath as mp

from rulesql.measures.tails.binomial import CENTRE, TABLE_SIZE

DEGREES = (9, 5, 2)  # in w, of the polynomials that multiply r, r^2 and r^3
mp.mp.dps = 50


def samples():
    """Yield (w, r, v, g) from exact tails."""
    for size in (round(TABLE_SIZE * 1.3**step) for step in range(20)):
        s = size + 1
        k = size // 2
        term = comb(size, k)  # this and `below`, the sum of the terms under it, are in units of 2^-size
        below = (2**size - term) // 2 if size % 2 == 0 else 2 ** (size - 1) - term
        while True:
            u = mp.mpf(2 * k - s) / s
            v = -mp.sqrt(s * ((1 + u) * mp.log(1 + u) + (1 - u) * mp.log(1 - u)))
            if v < -CENTRE - 0.2:
                break
            if k % max(1, isqrt(size) // 10) == 0:
                z = mp.sqrt(2) * mp.erfinv(mp.mpf(2 * below) / 2**size - 1)
                yield u * u, 1 / mp.mpf(s), v, z / v - 1
            term = term * k // (size - k + 1)
            below -= term
            k -= 1


def horner(variable, coefficients):
    first, *rest = coefficients
    inner = f"({horner(variable, rest)})" if len(rest) > 1 else rest[0]
    return f"{first} + {variable} * {inner}"


def main():
    rows = []
    targets = []
    for w, r, v, g in samples():
        # An error e in g moves the tail by about v^2 * e of itself. The centre needs more digits.
        weight = (1 + v * v) * (1 + 1000 * mp.npdf(v))
        rows.append([weight * w**i * r ** (j + 1) for j, top in enumerate(DEGREES) for i in range(top + 1)])
        targets.append(weight * g)
    design = mp.matrix(rows)
    fitted = iter(mp.lu_solve(design.T * design, design.T * mp.matrix(targets)))
    names = [f"g{j + 1}" for j in range(len(DEGREES))]
    for name, top in zip(names, DEGREES, strict=True):
        print(f"    {name} = {horner('w', [float(next(fitted)) for _ in range(top + 1)])}")
    print(f"    return r * ({horner('r', names)})")


if __name__ == "__main__":
    main()
