"""The settings that a page lists, without the sender's folders or data."""

import os
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath

# From the root, the home folder, the working folder or its parent, a drive, a share or a server.
_PATH = re.compile(r"/|~[\\/]|\.\.?[\\/]|[A-Za-z]:[\\/]|\\\\|\w+://")


def settings_text(settings: Mapping[str, object]) -> dict[str, str]:
    """Each setting that has a value, as text.

    >>> settings_text({"source": "/home/me/sales.csv", "by": ["store", "week"], "top": None})
    {'source': 'sales.csv', 'by': 'store, week'}
    """
    return {name: _text(value) for name, value in settings.items() if value is not None}


def _text(value: object) -> str:
    if isinstance(value, list | tuple | range):
        return ", ".join(map(_text, value))
    if hasattr(value, "columns"):  # its text would hold rows
        return "a table"
    text = str(value)
    if isinstance(value, os.PathLike) or _PATH.match(text):
        return PureWindowsPath(text).name or text  # it splits at both kinds of slash
    return text
