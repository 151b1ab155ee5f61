"""The columns of a wide table that are one item each, and what their blank cells mean."""

from collections import Counter
from collections.abc import Collection
from enum import Enum, auto
from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.baskets import words
from rulesql.baskets.bins import is_number, number_text
from rulesql.baskets.columns import NO_ROWS, Answers, Numbers, WideColumn, as_answers
from rulesql.baskets.shape_error import Call, ShapeError
from rulesql.errors import InputError, warn
from rulesql.options.checks import as_list
from rulesql.options.shape import Shape
from rulesql.sources.columns import listed

# So many answers, with never a no among them, are not a survey's luck.
_LEAST_YESES_OF_A_PIVOT = 10
# A column with a no in fewer rows than this share may be a pivot's, with stray rows.
_STRAY_SHARE = 0.02


class Writing(Enum):
    """How a column says that its item is there."""

    TICK = auto()  # a mark or a quantity, for which a blank is the usual way to say no
    BINARY = auto()  # 1 or true
    ANSWER = auto()  # one of `present`


class Flag(NamedTuple):
    """A column whose item is in `rows`."""

    column: WideColumn
    rows: np.ndarray
    writing: Writing

    @property
    def n_no(self) -> int:
        return self.column.n_rows - self.column.n_blank - len(self.rows)


def find_flags(
    columns: list[WideColumn], shape: Shape, known_flags: Collection[str] | None
) -> dict[str, Flag]:
    """The flags among `columns`. `known_flags` are those that rules found earlier take as flags."""
    flags = _answered(columns, shape.present, known_flags) if as_list(shape.present) else {}
    ticked = _ticked(columns, known_flags or ())
    for column in columns:
        if column.name in flags:
            continue
        if column.is_empty:
            if column.name in (known_flags or ()) or shape.quantities:
                flags[column.name] = Flag(
                    column, NO_ROWS, Writing.TICK if shape.quantities else Writing.BINARY
                )
        elif column.name in ticked or (isinstance(column, Numbers) and shape.quantities):
            flags[column.name] = Flag(column, column.rows, Writing.TICK)
        elif isinstance(column, Numbers) and column.is_binary:
            flags[column.name] = Flag(column, column.rows, Writing.BINARY)
    return flags


def _ticked(columns: list[WideColumn], known_flags: Collection[str]) -> set[str]:
    """The columns that hold a mark or else a blank.

    A mark is a usual one such as x, the column's own name, or any text that is all that several columns hold.
    One that another column sets against other answers, as y is against n, is an answer, unless it
    comes too often without them for luck.
    """
    texts = [column for column in columns if isinstance(column, Answers) and column.values]
    mark_of = {}
    answers: set[str] = set()
    for column in texts:
        used = column.words
        if len(used) == 1 or used <= words.TICKS:
            mark_of[column.name] = min(used)
        else:
            answers |= used if used & words.NOES else used - words.TICKS
    beside_blanks = Counter(mark_of[each.name] for each in texts if each.name in mark_of and each.n_blank)
    answers |= {words.YES_FOR_NO[mark] for mark in mark_of.values() if mark in words.NOES}

    ticked = set()
    for column in texts:
        mark = mark_of.get(column.name)
        if mark is None or mark in words.NOES:
            continue
        is_usual = mark in words.TICKS or mark == words.folded(column.name)
        if column.name in known_flags:
            is_tick = is_usual or (mark not in answers and list(mark_of.values()).count(mark) > 1)
        elif mark in answers:
            is_tick = (
                is_usual
                and len(column.rows) >= _LEAST_YESES_OF_A_PIVOT
                and column.n_blank >= column.n_rows / 4
            )
        else:
            is_tick = beside_blanks[mark] >= (1 if is_usual else 2)
        if is_tick:
            ticked.add(column.name)
    return ticked


def _answered(
    columns: list[WideColumn], present: object, known_flags: Collection[str] | None
) -> dict[str, Flag]:
    """The columns that hold one of `present`, or only what those columns hold beside it."""
    wanted = set(map(_answer_text, as_list(present)))
    texts = []
    for column in columns:
        if isinstance(column, Answers):
            texts.append(column)
        elif _may_hold(column, wanted):
            texts.append(as_answers(column.name, column.cells))
    holders = [column for column in texts if column.words & wanted]
    if not holders and any(column.values for column in texts):
        seen = listed(list(dict.fromkeys(value for column in texts for value in column.values[:5])))
        message = f"present: no column holds {' or '.join(map(repr, as_list(present)))}; they hold {seen}"
        if known_flags is None:
            raise InputError(message)
        if not all(column.words <= words.NOES for column in texts if column.name in known_flags):
            warn(message)
    usual = words.NOES.union(*(column.words for column in holders))
    return {
        column.name: Flag(column, column.rows_with(wanted), Writing.ANSWER)
        for column in texts
        if column.words & wanted or column.words <= usual or column.name in (known_flags or ())
    }


def _answer_text(answer: object) -> str:
    if isinstance(answer, Real) and not isinstance(answer, bool):
        return number_text(float(answer))
    return words.folded(str(answer))


def _may_hold(column: Numbers, wanted: set[str]) -> bool:
    if pa.types.is_boolean(column.cells.type):
        return "false" in wanted
    return any(map(is_number, wanted))


def unknown_when_mined(flags: dict[str, Flag]) -> set[str]:
    """The flags in which a blank means unknown by default: those that have another way to say no."""
    answers_say_no = any(flag.n_no for flag in flags.values() if flag.writing is Writing.ANSWER)
    return {
        name
        for name, flag in flags.items()
        if (flag.writing is Writing.BINARY and flag.n_no)
        or (flag.writing is Writing.ANSWER and answers_say_no)
    }


def unknown_when_applied(flags: dict[str, Flag], used: Collection[str], call: Call) -> set[str]:
    """As `unknown_when_mined`, for a batch to which rules are applied. `used` are the rules' own flags.

    That a batch holds no 0 may be luck, so only a table that is plainly a pivot passes for one.
    """
    others = [flag for flag in flags.values() if flag.writing is not Writing.TICK]
    most_noes = max((flag.n_no for flag in others), default=0)
    is_pivot = _looks_like_a_pivot(others)
    has_ticks = len(others) < len(flags)
    answers_say_no = any(flag.n_no for flag in others if flag.writing is Writing.ANSWER)
    for flag in others:
        column = flag.column
        if column.name not in used or not column.n_blank:
            continue
        if not most_noes:
            is_clear = is_pivot or (has_ticks and not len(flag.rows))
        elif is_pivot and most_noes <= max(1, _STRAY_SHARE * column.n_rows):
            is_clear = False
        else:
            says_no = flag.n_no > 0 or (flag.writing is Writing.ANSWER and answers_say_no)
            is_clear = says_no or not len(flag.rows)
        if not is_clear:
            raise ShapeError(
                f"the empty cells of {column.name} may mean that the item is absent, or that it is unknown. "
                "Fill in its absences, or settle all columns at once",
                [call | {"missing": "absent"}, call | {"missing": "unknown"}],
            )
    return {flag.column.name for flag in others} if most_noes else set()


def _looks_like_a_pivot(flags: list[Flag]) -> bool:
    """Whether most columns have blanks, among too many yeses for luck."""
    with_blanks = sum(1 for flag in flags if flag.column.n_blank)
    yeses = sum(len(flag.rows) for flag in flags)
    return with_blanks > max(1, len(flags) / 2) and yeses >= _LEAST_YESES_OF_A_PIVOT


def yes_of(column: WideColumn) -> str | None:
    """The word for yes, as the column spells it, if it holds only yes and no."""
    if not isinstance(column, Answers) or not 0 < len(column.values) <= 4:
        return None
    if not column.words <= words.TICKS | words.NOES:
        return None
    for value in column.values:
        if words.folded(value) in words.TICKS:
            return value.strip()
    return words.YES_FOR_NO[words.folded(column.values[0])]
