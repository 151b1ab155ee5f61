"""The options that turn "bought together" into "bought next"."""

from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import TypeAlias

from rulesql.errors import InputError
from rulesql.options.declaration import Kind, option

Within: TypeAlias = str | float | timedelta | None


@dataclass(frozen=True, kw_only=True)
class Window:
    """How long after a trip a consequent may come."""

    time: str | None = option(None, Kind.TEXT, "COLUMN", "The column with each trip's date or time.")
    within: Within = option(
        None,
        Kind.TEXT,
        "SPAN",
        "Look for the consequent in the same customer's later trips, up to this long after, such as "
        "'30 days'. If time holds numbers, a number.",
    )
    repeats: bool = option(False, Kind.FLAG, "", "With within, an item may also be bought again.")
    time_format: str | None = option(
        None, Kind.TEXT, "FORMAT", "How time is written, such as '%d/%m/%Y'; or unix or unix_ms."
    )

    @property
    def span(self) -> str | None:
        """`within` as the rule table shows it.

        >>> Window(within=timedelta(days=30)).span, Window(within=4).span
        ('30 days', '4')
        """
        if isinstance(self.within, timedelta):
            days, rest = divmod(self.within, timedelta(days=1))
            return f"{self.within.total_seconds():.15g} seconds" if rest else f"{days} days"
        if isinstance(self.within, Real):
            return f"{float(self.within):.15g}"
        return None if self.within is None else str(self.within).strip()


@dataclass(frozen=True, kw_only=True)
class BoughtNext(Window):
    """A window, and whose trips it follows."""

    customer: str | None = option(None, Kind.TEXT, "COLUMN", "The column that names each trip's customer.")

    @classmethod
    def of(cls, window: Window, customer: str | None) -> "BoughtNext | None":
        """For an operation in which `customer` also serves without a window."""
        if window == Window():
            return None
        bought_next = cls(customer=customer, **vars(window))
        bought_next.check_complete()
        return bought_next

    @property
    def is_asked(self) -> bool:
        """Whether any of these options is given."""
        return self != BoughtNext()

    def check_complete(self) -> None:
        given = {"customer": self.customer, "time": self.time, "within": self.within}
        if lacking := [name for name, value in given.items() if value is None]:
            raise InputError(
                f"what is bought next needs customer, time and within; give {' and '.join(lacking)}"
            )
