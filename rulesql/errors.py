"""What rulesql raises. Each message is one line that names the cause and the remedy."""

import inspect
import logging
import warnings


class Error(Exception):
    """The root of every error that rulesql raises for a user's mistake."""


class InputError(Error, ValueError):
    """An argument, a table or a file cannot be used as given."""


class LimitError(Error):
    """The job is past a stated limit. Nothing partial is returned."""


class StorageError(Error):
    """A file or table cannot be written safely. What was there is unchanged."""


class DataWarning(UserWarning):
    """The result is complete, but some of the input was set aside."""


def warn(message: str) -> None:
    """Give a `DataWarning` that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("rulesql.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


def note(message: str) -> None:
    """Say how an input was read or searched. The commands print it; in Python it goes to `logging`."""
    logging.getLogger("rulesql").info(message)


def first_line(error: BaseException) -> str:
    """The cause in one of DuckDB's messages, without the advice and the query that follow."""
    return str(error).partition("\n")[0]


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
