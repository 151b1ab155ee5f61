"""What the caller can say about a file."""

import codecs
from dataclasses import dataclass

from rulesql.errors import InputError
from rulesql.options.checks import check_choice, check_whole
from rulesql.options.declaration import Kind, option

_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class FileOptions:
    """The options of `read_table`, checked. None leaves the matter to the file."""

    encoding: str | None = option(
        None, Kind.TEXT, "NAME", "Encoding of a text file, such as cp1252 or utf-16. Default: utf-8."
    )
    delimiter: str | None = option(
        None, Kind.TEXT, "CHAR", "What separates the fields: a character, 'tab' or 'space'."
    )
    decimal: str | None = option(None, Kind.TEXT, "CHAR", "The decimal mark of numbers: '.' or ','.")
    skip: int | None = option(None, Kind.WHOLE, "N", "Lines to pass over at the top of the file.")
    skip_columns: int | None = option(
        None, Kind.WHOLE, "N", "Fields to pass over at the start of each line, such as a basket's id."
    )
    sheet: str | None = option(None, Kind.TEXT, "NAME", "The sheet to read from a workbook.")

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            self.delimiter = _SPELT_OUT.get(self.delimiter, self.delimiter)
            if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
                raise InputError(f"delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, [".", ","])
        if self.skip is not None:
            check_whole("skip", self.skip, 0)
        if self.skip_columns is not None:
            check_whole("skip_columns", self.skip_columns, 0, 1000)
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}; try utf-8, cp1252 or utf-16") from None


def file_option(name: str, function: str = "read_table") -> str:
    """Name an option in a message, for users of the command line and of Python alike."""
    return f"--{name.replace('_', '-')} ({name}= in {function})"
