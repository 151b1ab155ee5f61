"""The parts of a page."""

import base64
import io
import math
import statistics
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rulesql.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rulesql.reporting.rules.page import Explorer

Number: TypeAlias = int | float | Decimal

NULL = "—"
_PIXELS_PER_INCH = 104
_MOST_DECIMALS = 7


class Cell(NamedTuple):
    """What a reader sees, and the exact number that it sorts by."""

    shown: str
    number: str | None = None


class Column(NamedTuple):
    name: str
    cells: list[Cell]
    is_numeric: bool = False


class Picture(NamedTuple):
    address: str
    width: int


class Section(NamedTuple):
    heading: str
    note: str = ""
    image: Picture | None = None
    columns: Sequence[Column] = ()


@dataclass
class Page:
    """What a report shows.

    Attributes:
        facts: The headline figures by caption, in which `{s}` marks a plural.
        glossary: How to read each column.
        explorer: The rules, on a page of rules.
    """

    title: str
    facts: dict[str, int]
    sections: list[Section]
    glossary: dict[str, str]
    settings: dict[str, object] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    explorer: "Explorer | None" = None


def column(name: str, values: Sequence[object], pattern: str | None = None) -> Column:
    """A column of text or of numbers. Without a format `pattern`, decimals suit the typical value."""
    numbers: list[Number] = [
        value for value in values if isinstance(value, Number) and not isinstance(value, bool)
    ]
    if len(numbers) < sum(value is not None for value in values):
        return Column(name, [Cell(NULL if value is None else str(value)) for value in values])
    pattern = pattern or _pattern(numbers)
    return Column(name, [_number_cell(value, pattern) for value in values], is_numeric=True)


def _pattern(numbers: list[Number]) -> str:
    if all(isinstance(number, int) for number in numbers):
        return ","
    sizes = [math.log10(math.fabs(number)) for number in numbers if number and math.isfinite(number)]
    decimals = 2 - math.floor(statistics.median(sizes or [0]))
    return f",.{max(decimals, 1)}f" if decimals <= _MOST_DECIMALS else ".2g"


def _number_cell(value: object, pattern: str) -> Cell:
    if not isinstance(value, Number) or math.isnan(value):
        return Cell(NULL, "")
    if math.isinf(value):
        return Cell("∞", "Infinity") if value > 0 else Cell("-∞", "-Infinity")
    return Cell(format(value, pattern), str(value))


@contextmanager
def missing_glyphs_ignored() -> Iterator[None]:
    """The browser sets the text of a `picture`, so a glyph that matplotlib's font lacks is no loss."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def picture(figure: "Figure") -> Picture:
    """A figure as an SVG image inside its own address, where nothing in it can act on the page."""
    import matplotlib  # a page of rules is drawn without it
    from matplotlib.figure import Figure

    if not isinstance(figure, Figure):
        raise InputError(f"figures takes matplotlib figures, not a {type(figure).__name__}")
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rulesql"}):
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    address = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(address, round(figure.get_figwidth() * _PIXELS_PER_INCH))
