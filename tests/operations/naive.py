"""Slow, obvious references over Python sets and fractions."""

from fractions import Fraction


def holds(basket, side):
    """A side's item is a value, or a (value, present) pair."""
    return all((item[0] in basket) == item[1] if isinstance(item, tuple) else item in basket for item in side)


def counts(baskets, antecedent, consequent):
    a = [holds(basket, antecedent) for basket in baskets]
    b = [holds(basket, consequent) for basket in baskets]
    return len(baskets), sum(a), sum(b), sum(x and y for x, y in zip(a, b, strict=True))


def _signed_square(top, bottom):
    return Fraction(top * abs(top), bottom)


# Exact, and higher is better. A measure with a root is replaced by its signed square, which ranks alike.
MERITS = {
    "confidence": lambda n, a, b, ab: Fraction(ab, a),
    "lift": lambda n, a, b, ab: Fraction(n * ab, a * b),
    "kulczynski": lambda n, a, b, ab: Fraction(ab, a) + Fraction(ab, b),
    "confidence_difference": lambda n, a, b, ab: Fraction(ab, a) - Fraction(b - ab, n - a),
    "cosine": lambda n, a, b, ab: _signed_square(ab, a * b),
    "phi": lambda n, a, b, ab: _signed_square(n * ab - a * b, a * b * (n - a) * (n - b)),
    "implication_index": lambda n, a, b, ab: _signed_square(n * ab - a * b, n * a * (n - b)),
}


def merit(rule, measure):
    try:
        return MERITS[measure](rule["n"], rule["n_a"], rule["n_b"], rule["n_ab"])
    except ZeroDivisionError:
        return None


def prune(rules, measure="confidence", by=()):
    def beats(general, rule):
        if any(general[column] != rule[column] for column in ("consequent", *by)):
            return False
        if not set(general["antecedent"]) < set(rule["antecedent"]):
            return False
        theirs, own = merit(general, measure), merit(rule, measure)
        return theirs is not None and own is not None and theirs >= own

    return [rule for rule in rules if not any(beats(other, rule) for other in rules)]


def recommend(rules, basket, top, measure="confidence"):
    """The (item, rank, antecedent) of each suggestion."""

    def place(rule):
        return (
            -merit(rule, measure),
            -merit(rule, "lift"),
            -rule["n_ab"],
            rule["antecedent"],
            rule["consequent"],
        )

    winners = {}
    for rule in sorted(rules, key=place):
        if holds(basket, rule["antecedent"]):
            for item in rule["consequent"]:
                if item not in basket:
                    winners.setdefault(item, rule["antecedent"])
    return [(item, rank, winners[item]) for rank, item in enumerate(winners, 1)][:top]


def significant(p_values, alpha, correction):
    """The positions of the p-values that stand."""
    order, total = sorted(range(len(p_values)), key=p_values.__getitem__), len(p_values)
    if correction == "holm":
        failed = [rank for rank, i in enumerate(order) if p_values[i] > alpha / (total - rank)]
        return set(order[: min(failed, default=total)])
    if correction == "bh":
        passed = [rank for rank, i in enumerate(order, 1) if p_values[i] <= alpha * rank / total]
        return set(order[: max(passed, default=0)])
    return {i for i in order if p_values[i] <= alpha / (total if correction == "bonferroni" else 1)}
