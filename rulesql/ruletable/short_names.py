"""Names that fit in a picture, and still differ."""

import re
from collections import defaultdict
from collections.abc import Iterable

# XML cannot hold these, so one in a name would spoil a whole SVG file.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_MIDNIGHT = re.compile(r" 00:00:00([+-][\d:]+)?$")


def short_name(value: object, width: int = 48) -> str:
    """A user's text on one line. A long one loses its middle, as names often differ at their ends.

    >>> short_name("wholemeal bread, sliced", 12)
    'wholem…liced'
    """
    text = _on_one_line(value)
    if len(text) <= width:
        return text
    head = width // 2
    tail = head - 1
    return f"{text[:head]}…{text[-tail:]}"


def short_names(texts: Iterable[str], width: int) -> dict[str, str]:
    """The short name of each text. Texts that would look alike keep the part in which they differ.

    >>> list(short_names(["organic tea, green, in a tin", "organic tea, black, in a tin"], 18).values())
    ['organi…a, green,…', 'organi…a, black,…']
    """
    names = {text: short_name(text, width) for text in texts}
    for alike in _clashes(names):
        for text in alike:
            shared = max(_shared_start(text, other) for other in alike if other != text)
            names[text] = _excerpt(_on_one_line(text), shared, width)
    for alike in _clashes(names):
        for text in alike:
            names[text] = _on_one_line(text)
    return names


def period_name(value: object) -> str:
    """A segment's value as text. A period that starts at midnight is named by its day."""
    return _MIDNIGHT.sub("", str(value))


def _on_one_line(value: object) -> str:
    return _CONTROL.sub(" ", str(value))


def _clashes(names: dict[str, str]) -> list[list[str]]:
    """The groups of texts that have one name."""
    texts_named = defaultdict(list)
    for text, name in names.items():
        texts_named[name].append(text)
    return [texts for texts in texts_named.values() if len(texts) > 1]


def _shared_start(one: str, other: str) -> int:
    """The number of characters before two texts first differ."""
    for position, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return position
    return min(len(one), len(other))


def _excerpt(text: str, position: int, width: int) -> str:
    """The start of a text, and the stretch around `position`."""
    head = width // 3
    start = max(head, position - width // 6)
    stop = start + width // 2
    gap = "…" if start > head else ""
    end = "…" if stop < len(text) else ""
    return f"{text[:head]}{gap}{text[start:stop]}{end}"
