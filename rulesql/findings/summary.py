"""Tell the user what was searched and tested, and why nothing was found."""

import math

import numpy as np

from rulesql.errors import counted, note
from rulesql.findings.levels import Levels
from rulesql.findings.study import Study
from rulesql.options.findings import Controls


def note_search(n_rules: int, levels: Levels, controls: Controls, holds_size_fixed: bool) -> None:
    allowances = ["the search", *_held_fixed(controls, holds_size_fixed)]
    if levels.max_len > 2:
        allowances.append("shorter rules")
    if controls.customer is not None:
        allowances.append("regular customers")
    note(
        f"Searched among {_how_many(n_rules)} possible rules of up to {levels.max_len} items, however rare. "
        f"Tested at {controls.alpha:g}, allowing for {_and(allowances)}."
    )


def why_none(study: Study, n_rules: int, levels: Levels, controls: Controls, holds_size_fixed: bool) -> str:
    """The likeliest reason that there is no finding."""
    baskets = study.baskets
    if len(baskets) == 0:
        return "No findings: the source has no baskets."
    if study.has_target and not study.roles.concludes.any():
        return "No findings: the target has no value in any row."
    if np.diff(baskets.starts).max() + len(baskets.numbers) < 2 and not study.is_apart:
        return "No findings: no basket holds two items; check the columns that were named."
    if n_rules == 0 or (study.roles.required < 0).any():
        return "No findings: no rule can be made of the items that are allowed on each side."
    if study.customers is not None and (n_customers := len(np.unique(study.customers))) < levels.z**2:
        return (
            f"No findings: a finding needs at least {math.ceil(levels.z**2)} customers, and "
            f"{controls.customer} names {n_customers}."
        )
    if 2 * len(np.unique(study.strata)) > len(baskets) and controls.columns:
        return f"No findings: few baskets agree on {_and(controls.columns)}; adjust for something coarser."

    claim = "no items stay apart" if study.is_apart else "no items go together"
    if study.has_target:
        claim = "nothing changes the target"
    reason = f"No findings: in {counted(len(baskets), 'basket')}, {claim} more than chance would have it"
    causes = _held_fixed(controls, holds_size_fixed)
    if controls.customer is not None:
        causes.append("regular customers")
    if causes:
        reason += f", allowing for {_and(causes)}"
    return f"{reason}. More data or coarser items may show some; mine lists rules without these tests."


def _held_fixed(controls: Controls, holds_size_fixed: bool) -> list[str]:
    return ["basket size", *controls.columns] if holds_size_fixed else controls.columns


def _how_many(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"10^{math.log10(count):.0f}"


def _and(words: list[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
