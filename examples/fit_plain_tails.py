"""Fit the rational functions behind the tails in plain SQL, and print rulesql/measures/tails/plain_fits.py.

A tail is an exponential, which is known in closed form, times a factor that varies slowly with the
distance x from the mean, in standard deviations, and with the size of the distribution. The
factor is an integral, and is fitted here by a ratio of two polynomials in those two variables.

    python examples/fit_plain_tails.py > rulesql/measures/tails/plain_fits.py
"""

import sys
from math import exp, expm1, inf, lgamma, log, log1p, pi, sinh, sqrt
from textwrap import fill

import numpy as np
from numpy.polynomial import Polynomial
from scipy.integrate import quad
from scipy.optimize import least_squares, nnls

SIZES = np.unique(np.r_[1:24, np.geomspace(24, 1e4, 24), np.geomspace(1e4, 1e8, 7)].round()).tolist()
DISTANCES = np.r_[np.linspace(0, 2.5, 30) ** 2, np.geomspace(7, 1e4, 30)].tolist()
SHIFT = 0.9  # a little under the least size


def stirling_error(k):
    if k < 15:
        return lgamma(k + 1) - (k + 0.5) * log(k) + k - log(2 * pi) / 2
    return (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - 1 / 1188 / k**2) / k**2) / k**2) / k**2) / k


def integral(exponent, x):
    """The integral from 0 of exp(exponent(t)), which falls at a rate of about 1 + x."""
    return quad(lambda t: exp(exponent(t / (1 + x))), 0, 100, epsabs=0, epsrel=2e-13)[0] / (1 + x)


def binomial_samples():
    """Yield x, the size, the factor, and the relative error that it may have, in some unit."""
    for size in SIZES:
        s = size + 1
        for gap in {s - 2 * max(round((s - x * sqrt(s)) / 2), 1) for x in DISTANCES} - {-1}:
            x = gap / sqrt(s)
            area = integral(lambda t, x=x, s=s: -x * t - s * log1p(2 * sinh(t / sqrt(s) / 2) ** 2), x)
            # Far out, only the logarithm is wanted to the last digit.
            yield x, size, 2 * exp(stirling_error(s)) * area / sqrt(2 * pi), 1 + x * x / 2


def poisson_samples(side):
    """The same for the tail away from the mean, which lies above k (side 1) or below it (side -1)."""
    for k in SIZES:
        root = sqrt(k)
        for x in DISTANCES + (np.linspace(0, root, 12).tolist() if k < 100 else []):
            mean = k + side * x * root
            nearer = max(mean, k / 2)
            drop = k * log(k / nearer) - k + nearer  # the tail is under exp(-drop)
            if mean < 0 or drop > 700:
                continue

            def exponent(t, x=x, mean=mean, root=root):
                return -x * t - mean * (expm1(side * t / root) - side * t / root)

            yield x, root, exp(-stirling_error(k)) * integral(exponent, x) / sqrt(2 * pi), (1 + drop) ** 2


def fit(samples, top_degree, bottom_degree, size_degree):
    """Least squares on `top - value * bottom`, reweighted towards the least greatest error.

    No coefficient of a power of `size - SHIFT` may be negative, so the denominator has no root.
    """
    x, size, value, slack = np.array(list(samples)).T

    def powers(degree):
        terms = [x**i * (size - SHIFT) ** j for i in range(degree + 1) for j in range(size_degree, -1, -1)]
        return (np.array(terms) / size**size_degree).T

    top = powers(top_degree)
    bottom = powers(bottom_degree)
    denominator = (1 + x / 2) ** bottom_degree
    emphasis = np.ones(len(x))
    least_error = inf
    for step in range(30):
        weight = np.sqrt(emphasis) / (value * slack * denominator)
        design = np.c_[top, -value[:, None] * bottom[:, 1:]] * weight[:, None]
        scale = np.linalg.norm(design, axis=0)
        solution = nnls(design / scale, value * weight * bottom[:, 0], maxiter=10_000)[0] / scale
        p = solution[: top.shape[1]]
        q = np.r_[1, solution[top.shape[1] :]]
        denominator = bottom @ q
        error = np.abs(top @ p / denominator / value - 1) / slack
        if error.max() < least_error:
            least_error = error.max()
            best = (p, q)
        if step > 4:
            emphasis *= np.sqrt(error / error.max() + 1e-3)
            emphasis = np.maximum(emphasis / emphasis.max(), 1e-5)
    print(f"greatest weighted error {least_error:.1e}", file=sys.stderr)
    return tuple(tuple(map(unshifted, part.reshape(-1, size_degree + 1))) for part in best)


def unshifted(falling):
    """Coefficients by falling powers of `size - SHIFT`, as coefficients by rising powers of the size."""
    return rounded(Polynomial(falling[::-1])(Polynomial([-SHIFT, 1])).coef)


def fit_stirling():
    """Adjust the first terms of Stieltjes' continued fraction so that it holds down to 1."""
    sizes = np.array(SIZES)
    exact = np.array([stirling_error(k) for k in SIZES])

    def errors(numerators):
        fraction = 0
        for numerator in reversed(numerators):
            fraction = numerator / (sizes + fraction)
        return fraction - exact

    stieltjes = [1 / 12, 1 / 30, 53 / 210, 195 / 371, 22999 / 22737]
    fitted = least_squares(errors, stieltjes, method="lm", xtol=1e-15, ftol=1e-15, gtol=1e-15)
    print(f"greatest error {np.abs(fitted.fun).max():.1e}", file=sys.stderr)
    return rounded(fitted.x)


def rounded(coefficients):
    return tuple(float(f"{coefficient:.13g}") for coefficient in coefficients)


def main():
    print('"""Printed by examples/fit_plain_tails.py.\n')
    print("STIRLING has the numerators of a continued fraction. The others have a numerator and a")
    print("denominator, by rising powers of the distance and then of the size.")
    print('"""\n\n# fmt: off')
    print("STIRLING =", fit_stirling())
    for name, fitted in {
        "BINOMIAL": fit(binomial_samples(), 5, 6, 3),
        "POISSON_FROM": fit(poisson_samples(-1), 5, 6, 6),
        "POISSON_BELOW": fit(poisson_samples(1), 5, 6, 6),
    }.items():
        print(f"{name} = (")
        for part in fitted:
            rows = (fill(f"{row},", 108, initial_indent=" " * 8, subsequent_indent=" " * 9) for row in part)
            print("    (", *rows, "    ),", sep="\n")
        print(")")


if __name__ == "__main__":
    main()
