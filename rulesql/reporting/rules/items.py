"""What a page calls each item."""

from collections import Counter
from typing import NamedTuple

from rulesql.baskets.bins import as_comparison
from rulesql.reporting.rules.ranked import Ranked
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import Item, as_item

LABELS = {side: f"{side}_labels" for side in SIDES}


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
        in_plain_signs = Item(as_comparison(str(item.value), "≤", "≥"), item.present)
        name = labels.get(text, str(in_plain_signs))
        if uses[name] > 1:
            name = f"{name} [{item.value}]"
        named.append(NamedItem(name, text, item.present))
    return named


def _labels(rules: Ranked) -> dict[str, str]:
    """The label of each item that has one, by the item's text."""
    labels = {}
    for side, name in LABELS.items():
        if name in rules.table.types and rules.table.types[name].id == "list":
            pairs = rules.table.query().select(f"unnest({side}) as item, unnest({name})::varchar as label")
            for item, label in pairs.filter("label is not null").distinct().order("label").fetchall():
                labels[str(as_item(item))] = label
    return labels
