"""Read the formats that carry their types: Parquet, JSON, Feather and ARFF."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.errors import InputError, first_line
from rulesql.options.files import FileOptions
from rulesql.runtime.sqltext import identifier, literal
from rulesql.runtime.typed import fetch
from rulesql.sources.columns import matching_names
from rulesql.sources.filesets import FILE_NUMBER
from rulesql.sources.formats import ARFF, JSON, PARQUET, format_of, scratch_file, unpacked
from rulesql.sources.plain_text import plain_text, recoded
from rulesql.sources.scanning import Scanner, exact_path

_STRING_OR_FRACTION = re.compile(r'"(?:[^"\\]|\\.)*"|(-?\d+[.eE][-+\deE]*)')
_NO_RECORDS = "json"  # what DuckDB calls the one column of a file that holds none
_ARFF_GROWTH = 50  # bytes in memory for each byte of the file


def scan_parquet(
    con: duckdb.DuckDBPyConnection, files: list[Path], *, numbered: bool = False
) -> duckdb.DuckDBPyRelation:
    """A relation that reads the files whenever it is run. `numbered` adds the column FILE_NUMBER."""
    paths = literal([exact_path(file) for file in files])
    options = "union_by_name = true, hive_partitioning = false, binary_as_string = false"
    query = f"from system.main.read_parquet({paths}, {options})"
    if numbered:
        # As bytes, which no collation makes equal.
        names = literal([str(file.absolute()).encode() for file in files])
        number = f"system.main.list_position({names}, system.main.encode({FILE_NUMBER}))"
        query = f"""
            select * replace ({number} as {FILE_NUMBER})
            from system.main.read_parquet({paths}, {options}, filename = '{FILE_NUMBER}')
        """
    with _refusing(files[0]):
        return con.sql(query)


def load_typed(
    scanner: Scanner, file: Path, options: FileOptions, columns: Sequence[str] | None, codes: Sequence[str]
) -> pa.Table:
    """Read one file into memory. The result may have more than `columns`."""
    suffix = format_of(file)
    if suffix in JSON:
        with _without_byte_order_mark(file, options) as text, _refusing(file):
            table = _json(scanner, text, columns, codes)
        if table.column_names == [_NO_RECORDS] and not len(table):
            raise InputError(f"{file} is empty; check how it was saved")
        return table
    if suffix in ARFF:
        with plain_text(file, options) as text:
            scanner.require(_ARFF_GROWTH * text.stat().st_size)
            return _arff(file, text.read_text(encoding="utf-8-sig"))
    with unpacked(file) as plain, _refusing(file):
        if suffix in PARQUET:
            with scan_parquet(scanner.con, [plain]).to_arrow_reader() as batches:
                return scanner.gathered(batches, batches.schema)
        with pa.OSFile(str(plain)) as stream:
            reader = pa.ipc.open_file(stream)
            return scanner.gathered(map(reader.get_batch, range(reader.num_record_batches)), reader.schema)


def joined(parts: list[pa.Table], scanner: Scanner) -> pa.Table:
    """The rows of all parts, with their columns matched by name and given a common type."""
    if all(part.schema == parts[0].schema for part in parts):
        return pa.concat_tables(parts)
    for number, part in enumerate(parts):
        scanner.con.register(f"part{number}", part)
    union = " union all by name ".join(f"from part{number}" for number in range(len(parts)))
    return fetch(scanner.con.sql(union))


@contextmanager
def _refusing(file: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, pa.ArrowInvalid) as error:
        if "invalid UTF-8" in str(error) and format_of(file) in JSON:
            raise UnicodeError from error  # which `plain_text` explains
        raise InputError(f"cannot read {file}: {first_line(error)}") from error


@contextmanager
def _without_byte_order_mark(file: Path, options: FileOptions) -> Iterator[Path]:
    """After the mark, DuckDB takes an array of records for one value."""
    with plain_text(file, options) as text, ExitStack() as stack:
        with text.open("rb") as stream:
            has_mark = stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        yield stack.enter_context(recoded(text, "utf-8-sig")) if has_mark else text


def _json(scanner: Scanner, text: Path, columns: Sequence[str] | None, codes: Sequence[str]) -> pa.Table:
    """Read JSON with DuckDB's types, and again as text the columns whose values those types would change."""
    options = "sample_size = -1, hive_partitioning = false"
    typed = scanner.con.sql(f"from read_json({literal(exact_path(text))}, {options})")
    matches = [matching_names(typed.columns, name) for name in columns or ()]
    if matches and all(matches):  # or else the error must list every column
        typed = typed.select(
            ", ".join(identifier(name) for name in typed.columns if any(name in each for each in matches))
        )
    table = scanner.rows(typed, text)
    if typed.columns == [_NO_RECORDS]:
        return table
    code_names = {match for code in codes for match in matching_names(typed.columns, code)}
    as_text = {}
    has_fractions = False
    for position, (name, kind) in enumerate(zip(typed.columns, typed.types, strict=True)):
        element, brackets = _element_type(kind)
        is_code = name in code_names
        if element.startswith(("STRUCT", "MAP")) or element in ("BIGINT", "VARCHAR", "BOOLEAN"):
            continue
        largest = _largest_if_whole(table[name]) if element == "DOUBLE" else None
        if largest is not None and largest < 2**53:
            if is_code:  # as pandas writes integers beside a null
                integers = scanner.con.from_arrow(table.select([name])).select(f"#1::BIGINT{brackets}")
                table = table.set_column(position, name, integers.to_arrow_table().column(0))
        elif is_code or largest is not None or element in ("JSON", "HUGEINT"):
            as_text[name] = "VARCHAR" + brackets
            has_fractions |= is_code and largest is None and element in ("DOUBLE", "JSON")
    if not as_text:
        return table
    with ExitStack() as stack:
        if has_fractions:
            scanner.require(3 * text.stat().st_size)
            text = stack.enter_context(_with_quoted_fractions(text))
        types = ", ".join(f"{identifier(name)}: '{kind}'" for name, kind in as_text.items())
        query = (
            f"from read_json({literal(exact_path(text))}, columns = {{{types}}}, hive_partitioning = false)"
        )
        texts = scanner.rows(scanner.con.sql(query), text)
    for name in as_text:
        table = table.set_column(table.column_names.index(name), name, texts[name])
    return table


def _element_type(kind: DuckDBPyType) -> tuple[str, str]:
    """The type within any lists, and the brackets of those lists."""
    element = str(kind).rstrip("[]")
    return element, str(kind).removeprefix(element)


def _largest_if_whole(column: pa.ChunkedArray) -> float | None:
    """The greatest magnitude among doubles, or lists of them. None if one is a fraction or not finite."""
    import pyarrow.compute as pc

    while pa.types.is_list(column.type):
        column = pc.list_flatten(column)
    is_whole = pc.and_(pc.is_finite(column), pc.equal(column, pc.floor(column)))
    return pc.max(pc.abs(column)).as_py() if pc.all(is_whole).as_py() else None


@contextmanager
def _with_quoted_fractions(text: Path) -> Iterator[Path]:
    """DuckDB reads the number 1.10 as 1.1, even into a column of text."""
    content = text.read_text(encoding="utf-8")
    with scratch_file(".json") as copy:
        quoted = _STRING_OR_FRACTION.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], content)
        copy.write_text(quoted, encoding="utf-8")
        yield copy


def _arff(file: Path, content: str) -> pa.Table:
    """Nominal attributes are text, whatever their values look like."""
    import arff

    try:
        dataset = arff.loads(content)
    except (arff.ArffException, ValueError) as error:
        raise InputError(
            f"cannot read {file}: {first_line(error).rstrip('.')}; correct it or save it as CSV"
        ) from error
    columns = {}
    for position, (name, kind) in enumerate(dataset["attributes"]):
        is_number = kind in ("NUMERIC", "REAL", "INTEGER")
        column = pa.array(
            [row[position] for row in dataset["data"]], pa.float64() if is_number else pa.string()
        )
        if is_number:
            with suppress(pa.ArrowInvalid):  # of a fraction
                column = column.cast(pa.int64())
        columns[name] = column
    return pa.table(columns)
