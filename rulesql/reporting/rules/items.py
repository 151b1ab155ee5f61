"""What a page calls each item."""

import re
from collections import Counter
from typing import NamedTuple

from rulesql.reporting.rules.ranked import Ranked
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import as_item

LABELS = {side: f"{side}_labels" for side in SIDES}
# The items that stand for all the numbers of a column above or below a cut.
_AT_LEAST = re.compile(r"=\[([-+.\de]+), inf\]$")
_BELOW = re.compile(r"=\[-inf, ([-+.\de]+)\)$")


class NamedItem(NamedTuple):
    """An item for a reader.

    Attributes:
        name: Its label if it has one, and otherwise `text` in plain signs.
        text: The item itself, such as a product's id.
    """

    name: str
    text: str
    is_present: bool


def name_items(rules: Ranked) -> list[NamedItem]:
    """A name for each item of the vocabulary. A label that items share is followed by the item itself."""
    labels = _labels(rules)
    uses = Counter(labels.values())
    named = []
    for item in map(as_item, rules.vocabulary.values.to_pylist()):
        text = str(item)
        name = labels.get(text, text)
        if "inf" in name:
            name = _in_plain_signs(name)
        if uses[name] > 1:
            name = f"{name} [{item.value}]"
        named.append(NamedItem(name, text, item.present))
    return named


def _in_plain_signs(name: str) -> str:
    """An open range as a comparison.

    >>> _in_plain_signs("age=[-inf, 30)"), _in_plain_signs("age=[30, inf]")
    ('age < 30', 'age ≥ 30')
    """
    return _BELOW.sub(r" < \1", _AT_LEAST.sub(r" ≥ \1", name))


def _labels(rules: Ranked) -> dict[str, str]:
    """The label of each item that has one, by the item's text."""
    labels = {}
    for side, name in LABELS.items():
        if name in rules.table.types and rules.table.types[name].id == "list":
            pairs = rules.table.query().select(f"unnest({side}) as item, unnest({name})::varchar as label")
            for item, label in pairs.filter("label is not null").distinct().order("label").fetchall():
                labels[str(as_item(item))] = label
    return labels
