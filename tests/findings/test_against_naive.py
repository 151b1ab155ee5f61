"""The bounded search against one that tries every rule."""

import math
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from rulesql.findings import shortlist
from tests.findings import naive
from tests.findings.naive import Item, Segment

# A rule and its mirror image have the same excess, but for rounding.
NEGATED = {"negate": True, "order_by": "log10_p"}


@pytest.fixture
def con(request, monkeypatch, seed):
    """Any number of threads, with small jobs and, for some seeds, bands that overflow."""
    monkeypatch.setattr(shortlist, "_ENTRIES_PER_JOB", 20)
    if seed % 2 or request.node.originalname == "test_targets":
        monkeypatch.setattr(shortlist, "_RULES_PER_FINDING", 1)
        monkeypatch.setattr(shortlist, "_PAIRS_PER_FINDING", 1)
    with duckdb.connect(config={"threads": 1 + seed % 3}) as con:
        yield con


def random_flags(rng, n, n_items):
    """Items in baskets of unequal sizes, with a family, some rules, and some substitutes."""
    holds = rng.random((n, n_items)) < rng.uniform(0.02, 0.3, n_items) * rng.lognormal(0, 0.6, (n, 1))
    holds[:, rng.choice(n_items, 4)] |= (rng.random((n, 1)) < 0.1) & (rng.random((n, 4)) < 0.8)
    for _ in range(rng.integers(3, 7)):
        *antecedent, b = rng.choice(n_items, rng.integers(2, 5), replace=False)
        follows = holds[:, antecedent].all(axis=1) & (rng.random(n) < 0.9)
        holds[follows, b] = rng.random() < 0.6
    return holds


def random_options(rng):
    return {
        "max_len": int(rng.choice([2, 3, 3, 4])),
        "top": int(rng.choice([2, 5, 50])),
        "alpha": float(rng.choice([0.05, 0.9])),
        "direction": str(rng.choice(["together", "together", "apart"])),
        "order_by": str(rng.choice(["log10_p", "log10_p", "excess"])),
    }


def constrain(rng, items, options):
    """Draw constraints on items that are plain names, and add them to `options`."""
    names = [item.name for item in items]
    for option in ("consequent_in", "antecedent_in", "exclude"):
        if rng.random() < 0.2:
            options[option] = rng.choice(names, 1 if option == "exclude" else 6, replace=False).tolist()
    for item in items:
        is_allowed = item.name not in options.get("exclude", [])
        item.antecedes = is_allowed and item.name in options.get("antecedent_in", names)
        item.concludes = is_allowed and item.name in options.get("consequent_in", names)
    if rng.random() < 0.2:
        required = max((item for item in items if item.antecedes), key=lambda item: item.holds.sum())
        required.is_required = True
        options["antecedent_has"] = required.name


def with_absences(items):
    absences = [replace(item, name=(item.name, False), holds=item.known & ~item.holds) for item in items]
    return absences + [replace(item, name=(item.name, True)) for item in items]


def segment_of(items, rows, sizes, strata, customers, options):
    """Some rows of a table, with the items that they hold."""
    parts = []
    for item in items:
        holds = item.holds[rows]
        in_size = holds if item.in_size is item.holds else np.broadcast_to(item.in_size, len(rows))[rows]
        values = None if item.values is None else item.values[rows]
        if holds.any():
            parts.append(replace(item, holds=holds, known=item.known[rows], in_size=in_size, values=values))
    counted = np.array([item.holds[rows] for item in sizes if item.holds[rows].any()]).reshape(-1, rows.sum())
    shares = counted.mean(axis=1)
    vary = counted.sum(axis=0).var() >= (shares * (1 - shares)).sum() / 2 or options["direction"] == "apart"
    has_sizes = options.get("adjust", "size") is not None and len(counted) >= 5 and vary
    customers = customers[rows] if "customer" in options else None
    return Segment(parts, counted.sum(axis=0) if has_sizes else None, strata[rows], customers)


def name_of(item):
    return (item["item"], item["present"]) if isinstance(item, dict) else item


def assert_same(rows, segments, options, relabel=sorted):
    is_apart = options["direction"] == "apart"
    settings = {name: options[name] for name in ("max_len", "top", "alpha", "order_by")}
    found = naive.discover(segments, is_apart=is_apart, has_target="target" in options, **settings)
    wanted = [rule for rules in found for rule in rules]
    assert [([name_of(a) for a in row["antecedent"]], name_of(row["consequent"][0])) for row in rows] == [
        (relabel(rule["a"]), rule["b"]) for rule in wanted
    ]
    sign = -1 if is_apart else 1
    for row, rule in zip(rows, wanted, strict=True):
        assert [row[name] for name in ("n", "n_a", "n_b", "n_ab")] == [
            rule[name] for name in ("n", "n_a", "n_b", "n_ab")
        ]
        assert row["excess"] == pytest.approx(sign * rule["excess"], rel=1e-9)
        assert row["log10_p"] == pytest.approx(-rule["evidence"] / math.log(10), rel=1e-9)
        assert {name_of(item) for item in row["family"]} == set(rule["family"])
        if "value" in options:
            assert row["excess_value"] == pytest.approx(sign * rule["excess_value"], rel=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_long_tables(rows_of, seed):
    rng = np.random.default_rng(seed)
    options = random_options(rng)
    negate = seed % 8 == 0
    n_items = 6 if negate else 8 if options["max_len"] == 4 else 10
    holds = random_flags(rng, 1500, n_items)
    # Items that no rule may hold still make a basket bigger, here past the exact sizes.
    fillers = rng.random((len(holds), 40)) < holds.mean(axis=1, keepdims=True) * (seed % 5 == 1)
    holds = np.hstack([holds, fillers])[holds.any(axis=1)]
    n = len(holds)
    values = rng.lognormal(0, 1, holds.shape) * rng.choice([1, -1], holds.shape, p=[0.9, 0.1])
    shop, region, customers = rng.integers(3, size=n), rng.integers(2, size=n), rng.zipf(1.1, n) % 400
    baskets, codes = np.nonzero(holds)
    table = pd.DataFrame({"basket": baskets, "item": codes, "paid": values[holds]})
    table = table.assign(shop=shop[baskets], region=region[baskets], customer=customers[baskets])

    items = []
    for code, column in enumerate(holds.T):
        items.append(Item(code, column, np.ones(n, bool), code, in_size=column, values=values[:, code]))
    sizes, items = items, items[:n_items]
    if negate:
        items = with_absences(items)
        options |= NEGATED
    else:
        constrain(rng, items, options)
        if rng.random() < 0.3:
            options |= {"value": "paid", "order_by": "excess_value"}
    if fillers.any():
        options["exclude"] = [*options.get("exclude", []), *range(n_items, holds.shape[1])]
    options["adjust"] = ["size", "size", None, "shop"][rng.integers(4)]
    options |= {"customer": "customer"} if rng.random() < 0.4 else {}
    options |= {"by": "region"} if rng.random() < 0.25 else {}

    strata = shop if options["adjust"] == "shop" else np.zeros(n, int)
    parts = [region == 0, region == 1] if "by" in options else [np.ones(n, bool)]
    segments = [segment_of(items, rows, sizes, strata, customers, options) for rows in parts]
    assert_same(rows_of(table.sample(frac=1, random_state=seed), **options), segments, options)


@pytest.mark.parametrize("seed", range(6))
def test_hierarchies(rows_of, seed):
    rng = np.random.default_rng(seed)
    options = random_options(rng) | {"max_len": 3, "hierarchy": "shelf"}
    holds = random_flags(rng, 1500, 8)
    holds = holds[holds.any(axis=1)]
    known, zeros = np.ones(len(holds), bool), np.zeros(len(holds), int)
    baskets, codes = np.nonzero(holds)
    table = pd.DataFrame({"basket": baskets, "item": codes, "shelf": codes // 2})
    products = [
        Item(f"item={code}", column, known, code, in_size=column, conflicts={f"shelf={code // 2}"})
        for code, column in enumerate(holds.T)
    ]
    shelves = [
        Item(f"shelf={code}", column, known, f"shelf={code}", in_size=column)
        for code, column in enumerate((holds[:, ::2] | holds[:, 1::2]).T)
    ]
    segment = segment_of(products + shelves, known, products, zeros, None, options)
    assert_same(rows_of(table, **options), [segment], options)


@pytest.mark.parametrize("seed", range(12))
def test_wide_tables_with_unknown_cells(rows_of, seed):
    rng = np.random.default_rng(seed)
    options = random_options(rng) | {"max_len": 3, "columns": "*", "missing": "unknown"}
    holds = random_flags(rng, 1500, 9)
    known = rng.random(holds.shape) > rng.choice([0, 0.1, 0.5], 9) * (0.5 + holds[:, :1])
    table = pd.DataFrame({f"f{code}": np.where(known[:, code], holds[:, code], np.nan) for code in range(6)})
    answers = np.array(["blue", "green", "red"])[holds[:, 6] + 1 * holds[:, 7]]
    table["colour"] = np.where(known[:, 6], answers, None)

    flags = []
    for code, column in enumerate((holds & known).T[:6]):
        flags.append(Item(f"f{code}", column, known[:, code], code, in_size=column))
    colours = [
        Item(f"colour={name}", (answers == name) & known[:, 6], known[:, 6], 6) for name in set(answers)
    ]
    items = flags + colours
    if seed % 4 == 0:
        items = with_absences(items)
        options |= NEGATED
    segment = segment_of(items, np.ones(1500, bool), flags, np.zeros(1500, int), None, options)
    assert_same(rows_of(table, **options), [segment], options)


def joined(names):
    """Labels in their order, with the two bounds of a column as one."""
    bounds = {}
    for name in names:
        column, _, rest = name.partition("=[")
        bounds.setdefault(column, []).append(rest)
    labels = []
    for column, rests in bounds.items():
        if len(rests) == 2:
            rests = [f"{rests[1].split(',')[0]},{rests[0].split(',')[1]}"]
        labels.append(f"{column}=[{rests[0]}" if rests[0] else column)
    return sorted(labels)


@pytest.mark.parametrize("seed", range(10))
def test_targets(rows_of, seed):
    rng = np.random.default_rng(seed)
    options = random_options(rng) | {"columns": "*", "target": "y"}
    n = 2000
    numbers = {name: rng.integers(2, 7, n).astype(float) for name in "uv"}
    colour = rng.choice(["blue", "green", "red"], n)
    chance = (
        0.1 + 0.5 * (numbers["u"] == rng.integers(3, 6)) + 0.35 * ((numbers["v"] > 4) & (colour == "red"))
    )
    y = np.where(rng.random(n) < chance, "yes", rng.choice(["no", "maybe"], n, p=[0.8, 0.2]))
    numbers["v"][rng.random(n) < 0.1] = np.nan
    table = pd.DataFrame(numbers | {"colour": colour, "y": y})

    known = np.ones(n, bool)
    items = [Item(f"y={name}", y == name, known, "y", antecedes=False) for name in set(y)]
    items += [
        Item(f"colour={name}", colour == name, known, "colour", concludes=False) for name in set(colour)
    ]
    for name, x in numbers.items():
        for cut in range(3, 7):
            for label, holds, kind in ((f"[-inf, {cut})", x < cut, "<"), (f"[{cut}, inf]", x >= cut, ">=")):
                items.append(
                    Item(f"{name}={label}", holds, ~np.isnan(x), name + kind, name + kind, concludes=False)
                )
    segment = segment_of(items, known, [], np.zeros(n, int), None, options)
    assert_same(rows_of(table, **options), [segment], options, joined)
