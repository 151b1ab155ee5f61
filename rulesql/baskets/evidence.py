"""Signs of a shape in the first rows of a table."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import TypeAlias

import pyarrow as pa

from rulesql.baskets import words

# Columns by name, each as the text of its cells. A blank is None.
Sample: TypeAlias = dict[str, list[str | None]]

SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 5000
_LEAST_ROWS = 20
_SEPARATORS = (",", ";", "|", "\t")
_PRINTED_LIST = re.compile(r"\[.*\]|\{.*\}|frozenset\(.*\)|<\w+Array>.*|\(['\"].*\)", re.DOTALL)
_STEMS_OF_QUESTIONS = {"q", "question", "answer", "a", "r", "response"}
# A scale of answers is no longer than this.
_MOST_ANSWERS = 12


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def sample_of(table: pa.Table, names: list[str]) -> Sample:
    """The first rows of those of `names` that hold text or numbers."""
    n_rows = min(SAMPLE_ROWS, max(_LEAST_ROWS, _SAMPLE_CELLS // max(len(names), 1)))
    sample = {}
    for name in names:
        kind = table[name].type
        if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind):
            sample[name] = list(map(_cell_text, table[name].slice(0, n_rows).to_pylist()))
    return sample


def _cell_text(value: object) -> str | None:
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()
    return None if value is None or text in ("", "?", "nan") else text


def filled(cells: Iterable[str | None]) -> list[str]:
    return [cell for cell in cells if cell is not None]


def are_printed_lists(cells: list[str]) -> bool:
    return bool(cells) and all(map(_PRINTED_LIST.fullmatch, cells))


def likely_separator(cells: list[str]) -> str | None:
    """The usual separator that most cells hold, if any holds one."""
    if are_printed_lists(cells):
        return ","
    holders = {separator: sum(separator in cell for cell in cells) for separator in _SEPARATORS}
    commonest = max(holders, key=holders.__getitem__)
    return commonest if holders[commonest] else None


def proven_separator(cells: list[str]) -> str | None:
    """A separator between items, and not within names such as "milk, whole" and "milk, skimmed".

    The proof is a printed list, or that the same piece stands first in one cell and later in another.
    """
    separator = likely_separator(cells)
    if separator is None or are_printed_lists(cells):
        return separator
    divided = [[piece.strip() for piece in cell.split(separator)] for cell in set(cells)]
    if sum(len(pieces) > 1 for pieces in divided) < len(divided) / 4:
        return None
    firsts = {pieces[0] for pieces in divided}
    later = {piece for pieces in divided for piece in pieces[1:] if piece != pieces[0]}
    return separator if firsts & later else None


def find_slots(table: pa.Table, names: list[str]) -> list[str]:
    """Those of `names` that are slots, such as Item1 and Item2, or none.

    Slots share their values, as the questions of a survey do. But a row seldom holds a value twice, and is
    filled from the left.
    """
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(words.stem(name), []).append(name)
    for stem, group in by_stem.items():
        are_items = words.names_an_item(group[0])
        if not are_items:
            group = [name for name in group if is_text(table[name].type)]
        if len(group) < 2 or stem in _STEMS_OF_QUESTIONS:
            continue
        if _are_slots(sample_of(table, group), must_be_ragged=not are_items and stem != ""):
            return group
    # A file without a header has its first basket for names.
    texts = [name for name in names if is_text(table[name].type)]
    are_questions = any(words.stem(name) in _STEMS_OF_QUESTIONS for name in texts)
    if len(texts) > 2 and not are_questions and _is_ragged(table, texts):
        return texts if _are_slots(sample_of(table, texts), must_be_ragged=True) else []
    return []


def _is_ragged(table: pa.Table, names: list[str]) -> bool:
    """A quick test that spares most tables a closer look."""
    blanks = [table[name].null_count for name in names]
    return blanks == sorted(blanks) and blanks[0] < blanks[-1]


def _are_slots(sample: Sample, must_be_ragged: bool) -> bool:
    columns = [set(filled(cells)) for cells in sample.values()]
    values = set().union(*columns)
    if len(values) < 2 or values <= words.TICKS | words.NOES:
        return False
    shared = set().union(*(one & other for one, other in combinations(columns[:_LEAST_ROWS], 2)))
    rows = list(zip(*sample.values(), strict=True))
    counts = Counter(cell for row in rows for cell in filled(row))
    if sum(counts[value] for value in shared) < counts.total() / 4:
        return False
    repeats = sum(len(filled(row)) - len(set(filled(row))) for row in rows)
    if repeats > (counts.total() / 10 if len(values) > _MOST_ANSWERS else 0):
        return False
    has_holes = any(left is None and right is not None for row in rows for left, right in pairwise(row))
    is_ragged = not has_holes and any(row[-1] is None for row in rows)
    return is_ragged or not must_be_ragged
