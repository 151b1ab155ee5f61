"""Read text files and worksheets that have a basket a line."""

from collections import Counter
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rulesql.errors import InputError, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.runtime.sqltext import fill, literal
from rulesql.sources.layout import PADDING, basket_layout
from rulesql.sources.plain_text import is_workbook, plain_text
from rulesql.sources.scanning import Scanner
from rulesql.sources.values import as_codes

_LINES_SEEN = 200  # for signs that the lines are not what they were taken for
_FEWEST_IDS = 10  # with fewer lines, first items may all differ by chance
_ITEMS_SEEN = 200_000  # for the items of the first line


def read_lines(scanner: Scanner, files: list[Path], options: FileOptions) -> pa.Table:
    """Read the files as a table with one column of lists, `items`."""
    lines = pa.concat_tables([_lines(scanner, file, options) for file in files])["items"]
    items = as_codes(pc.list_flatten(lines), files[0])
    baskets = pa.ListArray.from_arrays(lines.combine_chunks().offsets, items)
    if items.null_count:  # empty fields, as a spreadsheet pads short lines with
        padded = scanner.con.from_arrow(pa.Table.from_arrays([baskets], ["items"]))
        kept = padded.select("list_filter(items, lambda item: item is not null) as items")
        if not options.skip_columns:  # an id with no items is an empty basket
            kept = kept.filter("len(items) > 0")
        baskets = kept.to_arrow_table()["items"].combine_chunks()
    if options.skip is None and _starts_with_heading(baskets):
        warn(
            f"{files[0]}: the first line shares no item with the others; "
            f"if it is a heading, pass over it with {file_option('skip', 'read_baskets')}"
        )
    return pa.Table.from_arrays([baskets], ["items"])


def _lines(scanner: Scanner, file: Path, options: FileOptions) -> pa.Table:
    """The fields of each line of one file."""
    scanner.require_for(file)
    with plain_text(file, options) as text:
        delimiter, skip = basket_layout(file, text, options)
        if options.skip is None:
            skip += _heading_length(file, text, delimiter, skip, options)
        query, patterns = _splitting(delimiter, options.skip_columns)
        lines = scanner.read_csv(query, file, text, {"skip": skip, "delimiter": delimiter, **patterns})
    if pc.list_flatten(lines["items"]).null_count:
        raise InputError(f"{file} has a quote that does not close at the end of its item; close or remove it")
    seen = [[field.strip(PADDING) for field in line] for line in lines["items"][:_LINES_SEEN].to_pylist()]
    seen = [line for line in seen if any(line)]
    if options.delimiter is None and not is_workbook(file) and _are_words(seen):
        raise InputError(
            f"{file}: the lines hold words but no delimiter; give {file_option('delimiter', 'read_baskets')} "
            "as 'space' if each word is an item, or as ',' if each line is one item"
        )
    if options.skip_columns is None and _start_with_ids(seen):
        raise InputError(
            f"{file}: each line starts with a value of its own, such as {seen[1][0]!r}; give "
            f"{file_option('skip_columns', 'read_baskets')} as 1 if that is an id, or as 0 if it is an item"
        )
    return lines


def _splitting(delimiter: str, skip_columns: int | None) -> tuple[str, dict[str, str]]:
    """The query that splits lines into fields, and the regular expressions that it takes."""
    code = rf"\x{{{ord(delimiter):x}}}"
    spaces = "" if delimiter == " " else " *"
    quoted = f'{spaces}"(?:[^"]|"")*"{spaces}'
    patterns = {"quoted": quoted, "field": f"{quoted}[^{code}]*|[^{code}]+"}
    if not skip_columns:
        return fill("read_baskets", line="whole_line", is_basket="whole_line is not null"), patterns
    gap = " +" if delimiter == " " else code
    patterns["skipped"] = f"^ *(?:(?:{quoted}|[^{code}]*)(?:{gap}|$)){{{skip_columns}}}"
    query = fill(
        "read_baskets",
        line="regexp_replace(whole_line, $skipped, '')",
        is_basket=f"trim(whole_line, {literal(PADDING.replace(chr(0), '') + delimiter)}) <> ''",
    )
    return query, patterns


def _heading_length(file: Path, text: Path, delimiter: str, skip: int, options: FileOptions) -> int:
    """1 for a header that leaves the ids unnamed, as R and pandas do, or else 0."""
    with text.open(encoding="utf-8-sig") as stream:
        first_line = next(islice(stream, skip, None), "")
    first_field, _, rest = first_line.partition(delimiter)
    if options.skip_columns and delimiter != " " and not first_field.strip('"') and rest.strip():
        warn(f"{file}: line {skip + 1} has no id, so it is taken as a header")
        return 1
    return 0


def _are_words(lines: list[list[str]]) -> bool:
    """Whether the lines were not split, though most hold several words and different lines share some."""
    whole = [line[0] for line in lines if not any(line[1:])]
    if len(whole) < 0.9 * (len(lines) - 1):  # a title may have a comma
        return False
    several = sum(" " in line for line in whole)
    lines_with = Counter(word for line in set(whole) for word in set(line.split()))
    return 2 * several > len(whole) and max(lines_with.values()) > 1


def _start_with_ids(lines: list[list[str]]) -> bool:
    """Whether the first fields count the lines, or are all new while the other fields mostly repeat."""
    firsts = [line[0] for line in lines[1:]]  # without what may be a header
    others = [field for line in lines[1:] for field in line[1:] if field]
    if len(firsts) < _FEWEST_IDS or len(set(firsts)) < len(firsts) or 2 * len(set(others)) > len(others):
        return False
    counts_lines = any(firsts == [str(start + step) for step in range(len(firsts))] for start in (0, 1, 2))
    return bool(others) and (counts_lines or set(firsts).isdisjoint(others))


def _starts_with_heading(baskets: pa.ListArray) -> bool:
    """Whether no item of the first line comes again, though most items do, or some do and it is a phrase."""
    first = baskets[:1].flatten()
    rest = baskets[1:].flatten()[:_ITEMS_SEEN]
    if not len(first) or pc.is_in(rest, first).true_count:
        return False
    seen_once = rest.value_counts().field("counts").to_pylist().count(1)
    is_phrase = len(first) == 1 and " " in str(first[0].as_py())
    return (seen_once if is_phrase else 3 * seen_once) < len(rest)
