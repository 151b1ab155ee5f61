"""The words by which people mark answers and name columns."""

import re

# Each word for no, and its word for yes.
YES_FOR_NO = {
    "no": "yes",
    "n": "y",
    "f": "t",
    "false": "true",
    "non": "oui",
    "nein": "ja",
    "nee": "ja",
    "não": "sim",
    "unchecked": "checked",
    "0": "1",
    "-": "x",
}
NOES = set(YES_FOR_NO)
TICKS = {*YES_FOR_NO.values(), "si", "sí", "sì", "1.0", "*", "✓", "✔", "✔️", "☑", "✅", "√", "\u00d7"}
BLANKS = {"", "?"}
# These are blanks only among yes and no, or among numbers: NA is also a region.
PLACEHOLDERS = {"na", "n/a", "#n/a", "<na>", "nan", "null"}

_ID_SUFFIX = "id|no|nr|num|number|key|ref|code"
_BASKET = "basket|order|transaction|trans|txn|tid|invoice|receipt|ticket|bill|cart|session|visit|commande"
_PERSON = "customer|client|user|member|household|respondent|participant|patient|pupil|student"
_BASKET_NAME = re.compile(rf"(.* )?({_BASKET}) ?({_ID_SUFFIX})?")
_ID_NAME = re.compile(
    rf"(.* )?id|id .*|index|row ?(names?|labels?|{_ID_SUFFIX})?|({_PERSON}) ?({_ID_SUFFIX})?"
)
_ITEM_NAME = re.compile(
    r"(.* )?(item|product|produit|article|sku|stock|description)s?( ?(id|name|code|desc\w*))?"
)


def folded(answer: str) -> str:
    """An answer without its case and its padding."""
    return answer.strip().casefold()


def names_a_basket(column: str) -> bool:
    """Whether a column is named as one of basket ids is.

    >>> [names_a_basket(name) for name in ("InvoiceNo", "order_id", "order_date")]
    [True, True, False]
    """
    return _BASKET_NAME.fullmatch(_words(column)) is not None


def names_an_id(column: str) -> bool:
    """Whether a column is named as one of ids or of row numbers is.

    >>> [names_an_id(name) for name in ("Id", "rownames", "customerID", "paid")]
    [True, True, True, False]
    """
    return names_a_basket(column) or _ID_NAME.fullmatch(_words(column)) is not None


def names_an_item(column: str) -> bool:
    """Whether a column is named as one of items is, with or without the number of a slot."""
    return _ITEM_NAME.fullmatch(stem(column)) is not None


def stem(column: str) -> str:
    """A column's name without the number at its end.

    >>> stem("Item_12"), stem("0")
    ('item', '')
    """
    return _words(column).rstrip("0123456789 ")


def _words(column: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
