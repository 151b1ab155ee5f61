"""A rule table with its items as codes, for the kernels."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import check_entries, in_order, typed
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError
from rulesql.mining.coded_rules import N_FACTS, CodedRules
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import item_type
from rulesql.ruletable.table import RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.jit import lean_kernel
from rulesql.runtime.limits import allowance
from rulesql.runtime.typed import Typed


class Encoded(NamedTuple):
    """The items of some rules in order, and the rules over them, each side sorted and without repeats."""

    vocabulary: Typed
    rules: CodedRules


def encode(table: RuleTable) -> Encoded:
    """Number the items of a table. The facts of the coded rules are left as zeros."""
    antecedents, consequents = (table.table[side].combine_chunks() for side in SIDES)
    parts = [antecedents.flatten(), consequents.flatten()]
    items = pa.chunked_array(parts)
    check_entries(len(items))
    threads = allowance(table.con).threads
    numbers, first_rows = number_rows(items.flatten(), threads)  # a struct is quicker field by field
    distinct = typed(items, first_rows, item_type(table.types["antecedent"]))
    vocabulary, code_of_number = in_order(distinct)
    codes = code_of_number[numbers]

    offsets = np.zeros((2, len(table) + 1), np.int32)
    np.cumsum(
        [arrow.to_numpy(side.value_lengths()) for side in (antecedents, consequents)], 1, out=offsets[:, 1:]
    )
    sides = []
    for name, side_offsets, side in zip(SIDES, offsets, np.split(codes, [len(parts[0])]), strict=True):
        if (faulty := _sort_sides_in_place(side_offsets, side)) >= 0:
            raise InputError(f"the {name} of rule {faulty + 1} is empty or holds NULL; give it items only")
        sides.append(side[: side_offsets[-1]])
    facts = np.zeros((N_FACTS, len(table)), np.int32)
    return Encoded(vocabulary, CodedRules(offsets, sides[0], sides[1], facts))


@lean_kernel
def _sort_sides_in_place(offsets: np.ndarray, codes: np.ndarray) -> int:
    """Sort each side of a CSR array by insertion, and drop its repeats.

    Returns the first side that is empty or holds -1, the code of NULL; or -1 if there is none.
    """
    entry = 0
    n_kept = 0
    for side in range(len(offsets) - 1):
        first = n_kept
        while entry < offsets[side + 1]:
            code = codes[entry]
            entry += 1
            place = n_kept
            while place > first and codes[place - 1] > code:
                place -= 1
            if place == first or codes[place - 1] != code:
                for later in range(n_kept, place, -1):
                    codes[later] = codes[later - 1]
                codes[place] = code
                n_kept += 1
        if n_kept == first or codes[first] < 0:
            return side
        offsets[side + 1] = n_kept
    return -1
