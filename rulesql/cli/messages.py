"""Everything that goes to standard error: notes, warnings and errors, a line each."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from rulesql.cli.parameters import as_flags, flag_of
from rulesql.errors import DataWarning, Error, InputError
from rulesql.options.catalog import OPERATIONS

# Control codes, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# An option with an underscore cannot be taken for a plain word.
_OPTIONS = {each.name for operation in OPERATIONS.values() for each in operation.options if "_" in each.name}
_ARGUMENT = re.compile(rf"\b(?:{'|'.join(sorted(_OPTIONS))})\b")
_FAILED, _INTERRUPTED, _BROKEN_PIPE = 1, 130, 141


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)


def note(line: object) -> None:
    """Tell the user something that is not part of the result."""
    print(printable(str(line)), file=sys.stderr, flush=True)


def with_flags(message: str) -> str:
    """Add the option for each Python argument that a message of the library names."""
    for name in set(_ARGUMENT.findall(message)):
        flag = flag_of(name)
        if flag not in message:
            message = re.sub(rf"\b{name}\b(?!=)", f"{name} ({flag})", message, count=1)
    return message


@contextmanager
def one_line_messages() -> Iterator[None]:
    """Show each warning as a line, and end on a user's mistake with a line and a non-zero status."""
    with warnings.catch_warnings(), _notes_shown():
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {with_flags(str(message))}")
        try:
            yield
            sys.stdout.flush()
        except typer.Exit as stop:
            sys.exit(stop.exit_code)
        except BrokenPipeError:
            # The reader has what it wanted. Python flushes once more on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(_BROKEN_PIPE)
        except (Exception, KeyboardInterrupt) as error:
            _fail(error)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _notes_shown() -> Iterator[None]:
    """Print what the library says about how it read and searched."""
    logger, handler = logging.getLogger("rulesql"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _fail(error: BaseException) -> NoReturn:
    import duckdb

    status = _FAILED
    if any(isinstance(each, KeyboardInterrupt) for each in (error, error.__cause__)):
        cause, status = "interrupted", _INTERRUPTED
    elif isinstance(error, typer.TyperException):
        cause, status = f"{error.format_message().rstrip('.')} (see --help)", error.exit_code
    elif isinstance(error, InputError) and hasattr(error, "calls"):  # a ShapeError, whose module loads numba
        cause = f"{error.args[0]}; pass {'; or '.join(map(as_flags, error.calls))}"
    elif isinstance(error, Error):
        cause = with_flags(str(error))
    elif isinstance(error, duckdb.Error):
        # After the first paragraph come the query and a traceback, not the cause.
        cause = " ".join(re.split(r"\n\s*\n|\nLINE \d", str(error))[0].split())
    elif isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    elif isinstance(error, UnicodeError):
        cause = f"{error}; use UTF-8"
    elif isinstance(error, MemoryError):
        cause = "out of memory; raise the thresholds or use less data"
    else:
        raise error
    note(f"error: {cause}")
    sys.exit(status)
