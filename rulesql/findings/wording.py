"""Findings as a person would say them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from rulesql.baskets.bins import as_comparison
from rulesql.errors import counted
from rulesql.ruletable.columns import WITHIN
from rulesql.ruletable.items import Item, as_item

Row = Mapping[str, Any]

_MOST_OF_FAMILY = 4
_LARGE_NUMBERS = {6: "million", 9: "billion", 12: "trillion"}


def describe(rows: Sequence[Row], noun: str = "basket") -> list[str]:
    """A paragraph for each row of the result of `discover`: the rule on one line, and plain sentences below.

    For a wide table, a better `noun` is "row".

    >>> row = dict(antecedent=["gin"], consequent=["tonic"], n_a=120, n_ab=114, expected=7.5, log10_p=-130.2)
    >>> print(describe([row])[0])
    gin -> tonic
    114 of the 120 baskets with gin also have tonic (95%); 7.5 would be expected.
    Chance would give this less than once in 10^130 times.
    """
    shared = _shared_labels(rows)
    return [_paragraph(row, shared, noun) for row in rows]


def _paragraph(row: Row, shared: set[str], noun: str) -> str:
    antecedent, consequent, family = (
        _names(row, side, shared) for side in ("antecedent", "consequent", "family")
    )
    is_apart = row["n_ab"] < row["expected"]
    title = f"{' + '.join(antecedent)} -> {'seldom ' if is_apart else ''}{consequent[0]}"
    columns = list(row)
    if segment := [f"{name} = {row[name]}" for name in columns[: columns.index("antecedent")]]:
        title = f"{', '.join(segment)}: {title}"

    count = f"{row['n_ab']:,}"
    if is_apart:
        count = f"Only {count}" if row["n_ab"] else "None"
    outcome = f"also {'has' if row['n_ab'] == 1 else 'have'} {consequent[0]}"
    if span := row.get(WITHIN):
        noun = "trip"
        outcome = f"{'is' if row['n_ab'] == 1 else 'are'} followed by {consequent[0]} within {span}"
    lines = [
        title,
        f"{count} of the {counted(row['n_a'], noun)} with {' and '.join(antecedent)} {outcome} "
        f"({percentage(row['n_ab'] / row['n_a'])}); {_amount(row['expected'])} would be expected.",
    ]
    sentences = [f"Chance would give this less than once in {_times(row['log10_p'])} times."]
    if "n_customers" in row:
        sentences.append(f"It rests on {counted(row['n_customers'], 'customer')}.")
    if "excess_value" in row:
        worth = -row["excess_value"] if is_apart else row["excess_value"]
        sentences.append(f"The {'shortfall' if is_apart else 'excess'} is worth {worth:,.2f}.")
    lines.append(" ".join(sentences))
    if family:
        more = len(family) - _MOST_OF_FAMILY
        rest = f" and {more:,} more" if more > 0 else ""
        shown = family[:_MOST_OF_FAMILY]
        separator = "; " if any("," in name for name in shown) else ", "
        lines.append(f"In the same family: {separator.join(shown)}{rest}.")
    return "\n".join(lines)


def _names(row: Row, side: str, shared: set[str]) -> list[str]:
    """The names of a side's items. One that several items share is followed by the item itself."""
    texts = [_text(item) for item in row.get(side, [])]
    labels = row.get(f"{side}_labels", texts)
    return [
        f"{label} [{text}]" if label in shared else label for text, label in zip(texts, labels, strict=True)
    ]


def _shared_labels(rows: Sequence[Row]) -> set[str]:
    pairs = {
        (label, _text(item))
        for row in rows
        for side in ("antecedent", "consequent", "family")
        if f"{side}_labels" in row
        for item, label in zip(row[side], row[f"{side}_labels"], strict=True)
    }
    return {label for label, count in Counter(label for label, _ in pairs).items() if count > 1}


def _text(item: object) -> str:
    value, is_present = as_item(item)
    return str(Item(as_comparison(str(value)), is_present))


def percentage(share: float) -> str:
    """A share, with the digits that keep it from reading as none or all.

    >>> [percentage(share) for share in (2 / 3, 399 / 400, 1 / 40, 1 / 3000, 1)]
    ['67%', '99.8%', '2.5%', '0.03%', '100%']
    """
    percent = 100 * share
    decimals = 1 if 0 < percent < 10 else 0
    while 0 < percent < 100 and round(percent, decimals) in (0, 100):
        decimals += 1
    # A half goes up, as it does in the script of a rule page.
    return f"{Decimal(percent).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)}%"


def _amount(expected: float) -> str:
    if expected < 0.1:
        return "fewer than 0.1"
    return f"{expected:.1f}" if expected < 10 else f"{expected:,.0f}"


def _times(log10_p: float) -> str:
    """The power of ten below 1 / p.

    >>> _times(-4.5), _times(-7.2), _times(-40.9)
    ('10,000', '10 million', '10^40')
    """
    digits = math.floor(-log10_p)
    named, rest = digits - digits % 3, digits % 3
    if named in _LARGE_NUMBERS:
        return f"{10**rest} {_LARGE_NUMBERS[named]}"
    return f"{10**digits:,}" if digits < min(_LARGE_NUMBERS) else f"10^{digits}"
