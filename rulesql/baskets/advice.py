"""Notice a call that does not fit its data, and work out the call that does.

An error rests on evidence that a table of the shape named would hardly give, and each has a way out.
"""

import shlex
from collections import Counter
from collections.abc import Collection, Mapping

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import evidence, words
from rulesql.baskets.columns import Answers, Numbers, WideColumn, as_answers, as_numbers
from rulesql.baskets.flags import Flag, yes_of
from rulesql.baskets.known import Known, not_a_flag
from rulesql.baskets.layout import Layout
from rulesql.baskets.model import Baskets
from rulesql.baskets.rows import Rows
from rulesql.baskets.shape_error import Call, ShapeError, one_or_list
from rulesql.errors import InputError, counted, note, warn
from rulesql.options.checks import as_list
from rulesql.options.shape import DEFAULT_BINS, EVERY_COLUMN, Shape
from rulesql.runtime import arrow
from rulesql.runtime.typed import fetch
from rulesql.sources.columns import is_index_column, listed

# In a pivot, at least this share of the cells holds no quantity.
_LEAST_EMPTY_SHARE = 1 / 3
# In a long table, at least this share of the rows is no repeat of an item in its basket.
_LEAST_DISTINCT_LINES = 2 / 3
# In a column of ticks with a few slips, at least this share of the filled cells is a tick.
_LEAST_TICK_SHARE = 0.9
# Longer runs of one value are more likely a day or a store than a basket.
_LONGEST_MEAN_BASKET = 50
_MOST_SLOTS_LISTED = 8


def call_of(layout: Layout, shape: Shape) -> Call:
    """The options by which the caller named the shape."""
    call = layout.call
    if answers := as_list(shape.present):
        call["present"] = answers[0] if len(answers) == 1 else answers
    if shape.quantities:
        call["quantities"] = True
    return call


def no_shape_named(relation: duckdb.DuckDBPyRelation, shape: Shape) -> InputError:
    """The error for a call without `item` or `columns`."""
    table = fetch(relation.limit(evidence.SAMPLE_ROWS))
    basket = [str(name) for name in as_list(shape.basket)]
    taken = [*basket, *as_list(shape.by)]
    names = [name for name in table.column_names if name not in taken]
    names = [name for name in names if not is_index_column(name, table.column_names)]
    cause = f"name the shape of the source, whose columns are {listed(relation.columns)}"
    named: Call = {"basket": one_or_list(basket)} if basket else {}
    keyed = named or _row_id(table, names)

    for name in names:
        if pa.types.is_list(table[name].type) or pa.types.is_fixed_size_list(table[name].type):
            return ShapeError(f"{cause}. It has a list in each row", [keyed | {"item": name}])
    if error := _header_is_a_basket(table, names):
        return error
    if slots := evidence.find_slots(table, names):
        return ShapeError(
            f"{cause}. It has an item in each of several slots", [keyed | _slots(slots, names, keyed)]
        )
    texts = [name for name in names if evidence.is_text(table[name].type)]
    sample = evidence.sample_of(table, texts)
    long_call = _long_call(table, names, basket)
    for name in texts:
        cells = evidence.filled(sample[name])
        separator = shape.split or evidence.proven_separator(cells)
        if separator is None and long_call is None and len(texts) == 1:
            separator = evidence.likely_separator(cells) or (" " if len(names) == 1 else None)
        if separator and (any(separator in cell for cell in cells) or evidence.are_printed_lists(cells)):
            call: Call = {"item": name, "split": separator}
            if keyed.get("basket") != name:  # a column named cart may have passed for the id
                call = keyed | call
            if long_call is None or name in long_call.values() or not _is_keyed_by_name(long_call):
                return ShapeError(f"{cause}. It has several items in a cell", [call])
            cause = f"{cause}. It has several items in a cell of {name}, but may have a row for each item"
            return ShapeError(cause, [call, long_call])
    options = _wide_options(table, [name for name in names if name != keyed.get("basket")])
    wide_call = keyed | {"columns": EVERY_COLUMN} | options
    if long_call is None or (options and not _is_keyed_by_name(long_call)):
        return ShapeError(f"{cause}. It seems to have a row for each basket", [wide_call])
    cause = f"{cause}. It seems to have a row for each item, but may have one for each basket"
    return ShapeError(cause, [long_call, {"columns": EVERY_COLUMN}])


def _is_keyed_by_name(long_call: Call) -> bool:
    """Whether the column taken for `basket` is also named as one of ids is."""
    return words.names_an_id(str(long_call["basket"]))


def _header_is_a_basket(table: pa.Table, names: list[str]) -> InputError | None:
    """The error for a file of lines that was read as a table, which no shape can put right."""
    if len(names) == 1:
        cells = evidence.filled(evidence.sample_of(table, names).get(names[0], []))
        separator = evidence.likely_separator(names) or " "
        header = names[0].split(separator)
        items = {piece for cell in cells for piece in cell.split(separator)}
        delimiter = "space" if separator == " " else separator
    else:
        header = evidence.find_slots(table, names)
        items = {cell for cells in evidence.sample_of(table, header).values() for cell in cells if cell}
        delimiter = None
    if len(header) < 2 or len(items.intersection(header)) <= len(header) / 2:
        return None
    flags = "--lines" if delimiter is None else f"--lines --delimiter {shlex.quote(delimiter)}"
    arguments = "path" if delimiter is None else f"path, delimiter={delimiter!r}"
    return InputError(
        f"the header ({listed(header[:3])}) is a basket like the rows below it; "
        f"read the file with {flags}, or in Python with rulesql.read_baskets({arguments})"
    )


def _row_id(table: pa.Table, names: list[str]) -> Call:
    """`basket`, if a column names the rows."""
    for name in names:
        column = table[name]
        if (
            words.names_an_id(name)
            and not pa.types.is_nested(column.type)
            and len(column.unique()) == len(column)
        ):
            return {"basket": name}
    if len(names) > 2 and is_rising(table[names[0]]):
        return {"basket": names[0]}
    return {}


def is_rising(column: pa.ChunkedArray) -> bool:
    """Whether a column holds whole numbers, each above the one before, as ids often do."""
    if not pa.types.is_integer(column.type) or column.null_count or len(column) < 3:
        return False
    values = arrow.to_numpy(column)
    return bool((values[1:] > values[:-1]).all())


def _slots(slots: list[str], names: list[str], keyed: Call) -> Call:
    others = [name for name in names if name not in slots and name != keyed.get("basket")]
    return {"item": EVERY_COLUMN if len(slots) > _MOST_SLOTS_LISTED and not others else slots}


def _long_call(table: pa.Table, names: list[str], basket: list[str], item: str | None = None) -> Call | None:
    """`basket` and `item` for a row for each item, if the table may have that shape."""
    sample = evidence.sample_of(table, [name for name in names if not pa.types.is_floating(table[name].type)])
    distinct = {name: len(set(cells)) for name, cells in sample.items()}
    if not basket:
        repeating = [name for name, cells in sample.items() if distinct[name] < len(cells) and name != item]
        ids = [name for name in repeating if words.names_a_basket(name)]
        others = [name for name in repeating if not words.names_an_item(name)]
        in_runs = [name for name in others if _stands_together(sample[name])]
        ids += [name for name in in_runs + others if words.names_an_id(name)]
        ids += [name for name in in_runs if distinct[name] >= len(sample[name]) / _LONGEST_MEAN_BASKET]
        if item is not None or len(names) == 2:
            ids += repeating
        basket = ids[:1]
    candidates = [name for name in sample if name not in basket]
    if not basket or not (item or candidates):
        return None

    def likeness(name: str) -> tuple[int, ...]:
        """An item varies within a basket, as a date does not, and recurs, as a row number does not."""
        ids = sample.get(basket[0], [])
        varies = len(set(zip(ids, sample[name], strict=False))) > len(set(ids))
        recurs = distinct[name] < len(sample[name])
        return words.names_an_item(name), varies, recurs, evidence.is_text(table[name].type), distinct[name]

    item = item or max(candidates, key=likeness)
    if item in sample and set(map(words.folded, evidence.filled(sample[item]))) <= words.TICKS | words.NOES:
        return None
    if item in sample and basket[0] in sample and not words.names_an_id(basket[0]):
        lines = list(zip(sample[basket[0]], sample[item], strict=True))
        if len(set(lines)) < _LEAST_DISTINCT_LINES * len(lines):
            return None
    return {"basket": one_or_list(basket), "item": item}


def _stands_together(cells: list[str | None]) -> bool:
    """Whether there are several values, and the rows of each follow one another, as an order's lines do."""
    runs = 1 + sum(cells[row] != cells[row - 1] for row in range(1, len(cells)))
    return 1 < runs == len(set(cells))


def _wide_options(table: pa.Table, names: list[str]) -> Call:
    columns: list[WideColumn] = []
    for name in names:
        kind = table[name].type
        if evidence.is_text(kind):
            columns.append(as_answers(name, table[name]))
        elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
            columns.append(as_numbers(name, table[name]))
    if _hold_quantities([each for each in columns if not (isinstance(each, Numbers) and each.is_binary)]):
        return {"quantities": True}
    answers = [column for column in columns if isinstance(column, Answers)]
    if (
        len(answers) == len(names)
        and all(map(yes_of, answers))
        and any(each.words & words.NOES for each in answers)
    ):
        return {"present": yes_of(answers[0])}
    return {}


def item_without_basket(relation: duckdb.DuckDBPyRelation, item: str, sql_type: object) -> InputError:
    """The error for an `item` of single values, without `basket` or `split`."""
    table = fetch(relation.limit(evidence.SAMPLE_ROWS))
    cells = evidence.filled(evidence.sample_of(table, [item]).get(item, []))
    long_call = _long_call(table, table.column_names, [], item)
    separator = evidence.proven_separator(cells)
    if separator is None and long_call is None:
        separator = evidence.likely_separator(cells) or (" " if any(" " in cell for cell in cells) else None)
    if separator is not None:
        cause = f"{item} holds text such as {max(cells[:20], key=len)[:60]!r}, not lists"
        return ShapeError(cause, [{"item": item, "split": separator}])
    cause = f"item: {item} holds {sql_type}, not lists, so the column of basket ids must be named"
    if long_call is None:
        return InputError(f"{cause} with basket, or what separates the items of a cell with split")
    return ShapeError(cause, [long_call])


def check_single_items(layout: Layout, baskets: Baskets, known_items: Collection[str] | None) -> None:
    """Notice that the one item of each basket is really several."""
    if baskets.vocabulary.sql_type != "VARCHAR" or len(baskets.items) > len(baskets):
        return
    if np.diff(baskets.starts).max(initial=0) > 1:
        return
    cells = baskets.vocabulary.values.take(
        arrow.from_numpy(baskets.items[: evidence.SAMPLE_ROWS])
    ).to_pylist()
    separator = evidence.likely_separator(cells)
    if separator is None:
        return
    example = next((cell for cell in cells if separator in cell), cells[0])
    if known_items is not None and any(separator in item for item in known_items):
        return
    cause = f"each basket has one value of {layout.item[0]}, and {example[:60]!r} looks like several items"
    error = ShapeError(cause, [layout.call | {"split": separator}])
    if evidence.proven_separator(cells) is not None:
        raise error
    warn(str(error))


def shared_basket_ids(rows: Rows) -> InputError:
    """The error for `columns` on a table with several rows for a basket."""
    layout = rows.layout
    cause = f"with columns each row is a basket, but rows share a value of {', '.join(layout.basket)}"
    long_call = _long_call(rows.table, layout.columns, layout.basket)
    without_basket = {"columns": layout.call["columns"]}
    return ShapeError(cause, [without_basket] if long_call is None else [long_call, without_basket])


def check_wide(rows: Rows, shape: Shape, columns: list[WideColumn], flags: Mapping[str, Flag]) -> None:
    """Notice another shape in `columns`, which are about to give ranges and answers by default."""
    layout = rows.layout
    call = call_of(layout, shape)
    names = [column.name for column in columns]
    keyed: Call = {"basket": call["basket"]} if layout.basket else {}
    slots = evidence.find_slots(rows.table, names)
    if (slots or len(layout.columns) == 1) and (error := _header_is_a_basket(rows.table, names)):
        raise error
    if slots:
        others = [name for name in rows.table.column_names if name not in layout.basket + layout.by]
        keyed = keyed or _row_id(rows.table, others)
        as_answers_call = call | {"categorical": slots if len(slots) <= _MOST_SLOTS_LISTED else EVERY_COLUMN}
        raise ShapeError(
            f"{listed(slots[:3])} look like slots that each hold an item, but may be questions",
            [keyed | _slots(slots, others, keyed), as_answers_call],
        )
    if len(columns) == 1 and not flags and isinstance(columns[0], Answers):
        separator = evidence.proven_separator(columns[0].values[: evidence.SAMPLE_ROWS])
        if separator is not None:
            cause = f"{names[0]} is the only column of items, and seems to hold several in a cell"
            raise ShapeError(cause, [keyed | {"item": names[0], "split": separator}])
    if len(flags) > len(columns):
        _check_stray_marks(call, columns)
    if layout.takes_every_column and not layout.basket:
        _warn_of_a_long_table(rows, names)
    if shape.missing is None:
        _warn_of_lone_answers(call, columns)
    _suggest_present(columns)


def check_quantities(rows: Rows, shape: Shape, columns: list[WideColumn], has_flags: bool) -> None:
    """Notice a pivot of quantities in `columns`, unless the caller has said how to cut numbers."""
    if shape.bins != DEFAULT_BINS or as_list(shape.present):
        return
    call = rows.layout.call
    first = rows.layout.columns[0]
    if (
        len(columns) > 1
        and columns[0].name == first
        and is_rising(rows.table[first])
        and not rows.layout.basket
    ):
        columns = columns[1:]
        call = {"basket": first} | call
    if len(columns) + has_flags > 1 and _hold_quantities(columns):
        names = [column.name for column in columns if isinstance(column, Numbers)]
        raise ShapeError(
            f"{listed(names[:3])}: often 0 or empty, so either quantities or numbers to cut into ranges",
            [call | {"quantities": True}, call | {"bins": {EVERY_COLUMN: DEFAULT_BINS}}],
        )


def _hold_quantities(columns: list[WideColumn]) -> bool:
    """Whether nearly all are numbers that are never negative and often 0 or blank."""
    columns = [column for column in columns if not column.is_empty]
    numbers = [column for column in columns if isinstance(column, Numbers)]
    if len(numbers) <= 2 * (len(columns) - len(numbers)):
        return False
    empty = [column.n_zero + column.n_blank for column in numbers]
    cells = sum(column.n_rows for column in numbers)
    has_negatives = sum(empty) + sum(len(column.rows) for column in numbers) < 0.98 * cells  # returns are few
    return (
        not has_negatives and empty.count(0) <= len(numbers) / 5 and sum(empty) >= _LEAST_EMPTY_SHARE * cells
    )


def _check_stray_marks(call: Call, columns: list[WideColumn]) -> None:
    """Refuse a column of ticks and blanks that a few slips would turn into answers and unknowns."""
    for column in columns:
        if not isinstance(column, Answers) or not column.n_blank or column.words & words.NOES:
            continue
        strays = [value for value in column.values if words.folded(value) not in words.TICKS]
        if strays and len(column.rows_with(words.TICKS)) >= _LEAST_TICK_SHARE * len(column.rows):
            cause = f"{column.name} holds {strays[0]!r} among its ticks: a slip to correct, or else an answer"
            raise ShapeError(cause, [call | {"categorical": column.name}])


def _warn_of_a_long_table(rows: Rows, names: list[str]) -> None:
    baskets = [name for name in names if words.names_a_basket(name)]
    items = [name for name in names if words.names_an_item(name)]
    if baskets and items:
        cause = f"each row is read as a basket, though {baskets[0]} repeats as if each row were an item"
        warn(str(ShapeError(cause, [{"basket": baskets[0], "item": items[0]}])))


def _warn_of_lone_answers(call: Call, columns: list[WideColumn]) -> None:
    for column in columns:
        if isinstance(column, Answers) and len(column.values) == 1 and column.n_blank > column.n_rows / 2:
            cause = (
                f"{column.name} holds only {column.values[0]!r}, and its blanks count as unknown, so every "
                "rule that concludes it has a confidence of 1; they may mean absent"
            )
            warn(str(ShapeError(cause, [call | {"missing": "absent"}])))
            return


def _suggest_present(columns: list[WideColumn]) -> None:
    answers = [column for column in columns if isinstance(column, Answers) and len(column.values) > 1]
    yeses = Counter(yes for column in answers if (yes := yes_of(column)) is not None)
    if yeses.total() > 1:
        [(yes, count)] = yeses.most_common(1)
        note(
            f"In {counted(count, 'column')} of yes and no, both answers are items. "
            f'For rules about {yes} alone, pass present="{yes}" (--present {yes}).'
        )


def check_known_flags(rows: Rows, columns: list[WideColumn], known: Known) -> None:
    """Refuse rules that take one of `columns`, which are no flags, as an item."""
    for column in columns:
        if column.name not in known.flags:
            continue
        call = rows.layout.call
        if isinstance(column, Numbers):
            cause = f"{not_a_flag(column)}. Write a range as '{column.name}=[18, 25)', or read quantities"
            raise ShapeError(cause, [call | {"quantities": True}])
        if not column.values:
            continue
        example = yes_of(column) or column.values[0]
        cause = (
            f"{not_a_flag(column)}. Write the item as '{column.name}={example}', or say which value is yes"
        )
        raise ShapeError(cause, [call | {"present": example}])


def unsplit_baskets(table: pa.Table) -> ShapeError:
    """The error for a collection of baskets that are texts, without `split`."""
    cells = evidence.filled(evidence.sample_of(table, table.column_names).get(table.column_names[-1], []))
    separator = evidence.likely_separator(cells) or " "
    return ShapeError("each basket is one value, not a list of items", [{"split": separator}])
