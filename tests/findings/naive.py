"""The method of docs/discover.md, word for word: try every rule, sort them all, and walk down the list."""

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy import special, stats


@dataclass
class Item:
    """No rule holds two items of one `thing`. Ranges of one `kind` differ only in their cuts."""

    name: object
    holds: np.ndarray
    known: np.ndarray
    thing: object
    kind: object = None
    in_size: np.ndarray | bool = False  # the baskets whose size counts it, or the item that it denies
    values: np.ndarray | None = None
    antecedes: bool = True
    concludes: bool = True
    is_required: bool = False
    conflicts: set = field(default_factory=set)

    def is_related(self, other):
        return self.thing == other.thing or other.name in self.conflicts or self.name in other.conflicts


@dataclass
class Segment:
    items: list
    sizes: np.ndarray | None
    strata: np.ndarray
    customers: np.ndarray | None = None


@dataclass
class Level:
    evidence: float
    z: float


def size_class(size):
    return size if size <= 16 else 16 + math.ceil(math.log(size / 16, 1.1))


def evidence(trials, successes, expected):
    if successes - expected < 1e-9:
        return 0.0
    hits, chance = np.arange(successes, trials + 1), expected / trials
    ways = special.gammaln(trials + 1) - special.gammaln(hits + 1) - special.gammaln(trials - hits + 1)
    return -np.logaddexp.reduce(ways + hits * math.log(chance) + (trials - hits) * math.log1p(-chance))


def all_rules(segment, max_len):
    """Those that the constraints allow, even with related items."""
    required = [item for item in segment.items if item.is_required]
    for b in segment.items:
        if b.concludes and not b.is_required:
            free = [a for a in segment.items if a.antecedes and a is not b and not a.is_required]
            for size in range(0 if required else 1, max_len - len(required)):
                for chosen in combinations(free, size):
                    yield sorted([*required, *chosen], key=lambda item: item.name), b


class Tester:
    def __init__(self, segment, is_apart):
        self.segment, self.is_apart, self.n = segment, is_apart, len(segment.strata)
        self.cells = [segment.strata, self.classes_without(0), self.classes_without(1)]
        self.classes = {item.name: self.classes_without(item.in_size) for item in segment.items}

    def classes_without(self, own):
        if self.segment.sizes is None:
            return np.zeros(self.n, int)
        return np.array([size_class(size) for size in np.maximum(self.segment.sizes - own, 0)])

    def holding(self, items):
        return np.logical_and.reduce([np.ones(self.n, bool), *(item.holds for item in items)])

    def test(self, antecedent, b, within=(), split=(), without=None):
        known = np.logical_and.reduce([item.known for item in (*antecedent, b)])
        scope = known & self.holding(within) & (without is None or ~without.holds)
        holders = scope & self.holding(item for item in antecedent if item is not without)
        hits = b.holds != self.is_apart
        groups = 2 * (100 * self.segment.strata + self.classes[b.name]) + self.holding(split)
        rates = np.bincount(groups, scope & hits) / np.maximum(np.bincount(groups, scope), 1)
        residuals = (hits - rates[groups])[holders]
        n_a, examples = holders.sum(), holders & hits
        excess = residuals.sum()
        found = {
            "excess": excess,
            "z": math.inf,
            "with_less_room": math.inf,
            "examples": examples,
            "n_a": n_a,
        }
        found["evidence"] = evidence(n_a, examples.sum(), rates[groups][holders].sum())
        taken = sum(item.in_size is item.holds for item in antecedent if all(item is not x for x in within))
        if self.segment.sizes is not None and taken and np.any(b.in_size & ~hits):
            room = np.maximum(1 - 2 * taken / np.maximum(self.classes[b.name], 1), 0)
            expected = (1 - room * (1 - rates[groups]))[holders].sum()
            found["with_less_room"] = evidence(n_a, examples.sum(), expected)
        if self.segment.customers is not None:
            sums = np.bincount(self.segment.customers[holders], residuals).clip(-5, 5)
            found["z"] = sums.sum() / math.sqrt((sums**2).sum()) if excess > 1e-9 else 0.0
        return found | {"n": known.sum(), "n_b": (known & b.holds).sum(), "n_ab": (holders & b.holds).sum()}

    def family(self, antecedent, b, critical):
        known = np.logical_and.reduce([item.known for item in (*antecedent, b)])
        has_a, has_b = known & self.holding(antecedent), known & b.holds
        _, cells = np.unique(self.cells, axis=1, return_inverse=True)
        names = []
        for item in self.segment.items:
            if any(item.is_related(other) for other in (*antecedent, b)):
                continue
            if not (item.antecedes or item.concludes):
                continue
            chance = (np.bincount(cells, item.holds) / np.bincount(cells))[cells]
            both, only_a, only_b = (
                beyond_chance(part.sum(), item.holds[part].sum(), chance[part].sum())
                for part in (has_a & has_b, has_a & ~has_b, has_b & ~has_a)
            )
            count, observed, expected = (
                item.holds.sum(),
                item.holds[has_a | has_b].sum(),
                chance[has_a | has_b].sum(),
            )
            if (
                both >= 0.1
                and min(only_a, only_b) >= 0.1 * both
                and beyond_chance(count, observed, expected) >= 0.2
                and evidence(count, observed, expected) >= critical
            ):
                names.append(item.name)
        return names


def beyond_chance(baskets, observed, expected):
    return 1.0 if observed == baskets else (observed - expected) / max(baskets - expected, 1e-12)


def discover(
    segments, *, max_len=3, alpha=0.05, top=50, order_by="log10_p", is_apart=False, has_target=False
):
    """For each segment, its findings as dicts."""
    lengths = [len(antecedent) + 1 for segment in segments for antecedent, _ in all_rules(segment, max_len)]
    critical = {
        length: math.log((max_len - 1) * max(1, sum(each <= length for each in lengths)) / alpha)
        for length in range(2, max_len + 1)
    }
    n_items = max(sum(item.antecedes or item.concludes for item in segment.items) for segment in segments)
    level = Level(-math.log(alpha / max(10 * n_items, 200)), stats.norm.isf(alpha / max(n_items, 200)))
    results = []
    for segment in segments:
        tester = Tester(segment, is_apart)
        keeps_compounds = has_target or any(item.is_required for item in segment.items)
        standing = list(standing_rules(tester, max_len, critical, level, order_by, keeps_compounds))
        standing.sort(key=lambda rule: (-round(rule["score"], 9), len(rule["a"]), rule["a"], rule["b"]))
        results.append(walk(tester, standing, level, None if is_apart or has_target else critical[2], top))
    return results


def standing_rules(tester, max_len, critical, level, order_by, keeps_compounds):
    for antecedent, b in all_rules(tester.segment, max_len):
        if any(one.is_related(other) for one, other in combinations([*antecedent, b], 2)):
            continue
        rule = tester.test(antecedent, b)
        if rule["evidence"] < critical[len(antecedent) + 1] or not holds_up(rule, level):
            continue
        rests = combinations(antecedent, len(antecedent) - 1) if len(antecedent) > 1 else []
        parts = [tester.test(antecedent, b, within=rest) for rest in rests]
        if any(
            part["evidence"] < level.evidence
            or not holds_up(part, level)
            or part["excess"] < 0.25 * rule["excess"]
            for part in parts
        ):
            continue
        if len(antecedent) > 1 and not keeps_compounds:
            rests = [tester.test(antecedent, b, without=item) for item in antecedent]
            if min(rest["evidence"] for rest in rests) >= critical[len(antecedent)]:
                continue
        if b.values is not None:
            rule["excess_value"] = (
                rule["excess"] * b.values[b.holds if tester.is_apart else rule["examples"]].mean()
            )
        rule["score"] = rule["evidence" if order_by == "log10_p" else order_by]
        yield rule | {"items": [*antecedent, b], "a": [item.name for item in antecedent], "b": b.name}


def holds_up(found, level):
    return found["z"] >= level.z and found["with_less_room"] >= -math.log(0.01)


def walk(tester, standing, level, family_critical, top):
    listed = []
    for rule in standing:
        if len(listed) < top and not any(repeats(tester, rule, earlier, level) for earlier in listed):
            *antecedent, b = rule["items"]
            rule["family"] = [] if family_critical is None else tester.family(antecedent, b, family_critical)
            listed.append(rule)
    return listed


def repeats(tester, rule, earlier, level):
    *antecedent, b = rule["items"]
    kinds = [{item.kind or item.name for item in each["items"]} for each in (rule, earlier)]
    if kinds[0] == kinds[1]:
        return True
    names = {*rule["a"], rule["b"]}
    of_family = names & set(earlier["family"])
    if of_family and len(of_family | names & {*earlier["a"], earlier["b"]}) > 1:
        return True
    others = [item for item in earlier["items"] if not item.is_related(b)]
    if len(others) == len(earlier["items"]) or {item.name for item in others} < set(rule["a"]):
        return False
    rest = tester.test(antecedent, b, split=others)
    return rest["excess"] < 0.5 * rule["excess"] or rest["evidence"] < level.evidence
