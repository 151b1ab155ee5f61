"""The cells of a worksheet, as its user sees them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rulesql.errors import InputError, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.sources.columns import find_name, listed

# A piece of a number format: a digit's place, quoted or escaped text, a colour or locale, or a plain sign.
_FORMAT_PIECE = re.compile(r'(?P<digit>0)|"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[[^\]]*\]|(?P<sign>[-+() ])')
_STYLES = "xl/styles.xml"


def shown_rows(file: Path, plain: Path, options: FileOptions) -> list[list[str]]:
    """Return the rows of a sheet as text. `plain` is `file` unpacked."""
    is_ods = plain.suffix.lower() == ".ods"  # of which calamine does not read the merged cells
    try:
        with CalamineWorkbook.from_path(plain) as book:
            sheet = _chosen_sheet(file, book, options.sheet, merged=not is_ods)
            cells = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"{file} is not a readable workbook ({error}); save it again as .xlsx or .csv"
        ) from error
    decimal = options.decimal or "."
    rows = [[_cell_text(cell, decimal) for cell in row] for row in cells]
    for row, column, text in _padded_codes(plain, sheet.name):
        rows[row][column] = text
    if not is_ods:
        _repeat_merged_cells(sheet, rows)
    elif _spans_rows(plain):
        warn(f"{file} has merged cells, which fill only their first row; save it as .xlsx to fill them all")
    return rows


def _chosen_sheet(file: Path, book: CalamineWorkbook, name: str | None, *, merged: bool) -> CalamineSheet:
    """The sheet that was asked for, or else the first visible one that is not empty."""
    load = partial(book.get_sheet_by_name, load_merged_cells=merged)
    if name is not None:
        return load(find_name(book.sheet_names, name, str(file), "sheet"))
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    filled = (sheet for sheet in map(load, visible) if sheet.height)
    first = next(filled, None)
    if first is None:
        hidden = [name for name in book.sheet_names if name not in visible]
        if hidden:
            raise InputError(
                f"{file} has no visible sheet with cells; name one of {listed(hidden)} "
                f"with {file_option('sheet')}"
            )
        return load(visible[0])
    if next(filled, None) is not None:
        warn(
            f"{file} has the sheets {listed(visible)}; read {first.name!r}, "
            f"choose another with {file_option('sheet')}"
        )
    return first


def _cell_text(cell: object, decimal: str) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= 2**53:
        return f"{cell:.16E}".replace(".", decimal)  # the form that shows a code to have lost digits
    # A workbook holds 7 as 7.0.
    return str(int(cell)) if cell.is_integer() else str(cell).replace(".", decimal)


def _repeat_merged_cells(sheet: CalamineSheet, rows: list[list[str]]) -> None:
    """Give each row of a merged cell its value. One merged across columns, such as a title, stays single."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]


def _spans_rows(ods: Path) -> bool:
    with zipfile.ZipFile(ods) as archive:
        return re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")) is not None


def _padded_codes(plain: Path, sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """Yield the row, column and text of each number that its format shows as a code, such as 00007.

    Calamine does not read formats. openpyxl does, but slowly, so it is asked only if the book has such a one.
    """
    formats = _code_formats(plain)
    if not formats:
        return
    import openpyxl

    with plain.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about parts that it would drop on saving
        sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True)[sheet_name]
        sheet.reset_dimensions()
        cells = [cell for row in sheet.iter_rows() for cell in row if cell.number_format in formats]
    for cell in cells:
        if (
            cell.data_type == "n"
            and cell.value is not None
            and 0 <= cell.value < 2**53
            and not cell.value % 1
        ):
            yield cell.row - 1, cell.column - 1, _formatted(int(cell.value), cell.number_format)


def _code_formats(plain: Path) -> set[str]:
    """The number formats of an .xlsx file that hold only fixed text and two or more places for digits."""
    if not zipfile.is_zipfile(plain):
        return set()
    with zipfile.ZipFile(plain) as archive:
        if _STYLES not in archive.namelist():
            return set()
        styles = ElementTree.fromstring(archive.read(_STYLES))
    formats = {element.get("formatCode", "") for element in styles.iterfind("{*}numFmts/{*}numFmt")}
    return {each for each in formats if "00" in each and not _FORMAT_PIECE.sub("", each.partition(";")[0])}


def _formatted(number: int, number_format: str) -> str:
    """Show a number as a spreadsheet does under a format of `_code_formats`.

    >>> _formatted(7, "00000"), _formatted(12345, '"A-"00\\\\-00')
    ('00007', 'A-123-45')
    """
    pieces = list(_FORMAT_PIECE.finditer(number_format.partition(";")[0]))
    places = sum(piece["digit"] is not None for piece in pieces)
    digits = str(number).zfill(places)
    surplus = len(digits) - places + 1  # which the first place takes
    fillings = iter([digits[:surplus], *digits[surplus:]])
    return "".join(
        next(fillings) if piece["digit"] else piece["quoted"] or piece["escaped"] or piece["sign"] or ""
        for piece in pieces
    )
