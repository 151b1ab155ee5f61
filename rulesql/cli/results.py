"""Where the result of an operation goes: to a file, to a person, or down a pipe."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import rulesql
from rulesql.cli.messages import note
from rulesql.cli.printing import print_findings, print_relation
from rulesql.errors import InputError, counted
from rulesql.options.declaration import Operation
from rulesql.options.findings import DISCOVER
from rulesql.options.mining import MINE

if TYPE_CHECKING:
    import duckdb

    from rulesql.sources import File

_PAGES = (".html", ".htm")
# On a narrow terminal these go first: the scores that the default order rests on stay longest.
_SPARE = ("n", "n_b", "n_a", "inclusion", "ipee", "support")


@dataclass(frozen=True)
class Destination:
    """The options `--output`, `--table`, `--replace` and `--show`."""

    output: Path | None
    table: str
    replace: bool
    show: int

    @property
    def _is_page(self) -> bool:
        return self.output is not None and self.output.suffix.lower() in _PAGES

    def check(
        self,
        con: "duckdb.DuckDBPyConnection",
        inputs: "Sequence[duckdb.DuckDBPyRelation | File]",
        operation: Operation,
    ) -> None:
        """Refuse the output now, rather than after a long search."""
        if self.output is None:
            return
        from rulesql.outputs.overwriting import writable_file
        from rulesql.outputs.save import check_destination
        from rulesql.sources import File
        from rulesql.sources.formats import DATABASES, data_suffix

        if self._is_page and not operation.gives_rules:
            raise InputError("a page shows rules; write this result to a .csv, .parquet or .duckdb file")
        if data_suffix(self.output) not in DATABASES:
            writable_file(self.output, [each.path for each in inputs if isinstance(each, File)])
        if not self._is_page:
            for each in inputs:
                origin = con.sql("select 1") if isinstance(each, File) else each
                check_destination(origin, self.output, table=self.table, replace=self.replace)

    def deliver(
        self, result: "duckdb.DuckDBPyRelation", operation: Operation, settings: dict[str, object]
    ) -> None:
        """Write or print the result. `settings` are the command's arguments, which a page lists."""
        total = len(result)
        order_by = str(settings["order_by"]) if "order_by" in settings else None
        if operation is MINE and order_by is None and not self._is_page:
            result = rulesql.best_first(result)
        if self.output is not None:
            if self._is_page:
                rulesql.report(result, self.output, order_by=order_by, settings=settings)
            else:
                rulesql.save(result, self.output, table=self.table, replace=self.replace)
                note(f"Wrote {counted(total, 'rule' if operation.gives_rules else 'row')} to {self.output}.")
        # With --output, a pipe gets nothing, but a person still sees the first rows.
        if sys.stdout.isatty():
            if operation is DISCOVER:
                is_wide = "columns" in settings or "target" in settings
                print_findings(result, self.show, total, "row" if is_wide else "basket")
            elif total:
                print_relation(result, self.show, decimals=3, spare=_SPARE, total=total)
        elif self.output is None:
            print_relation(result)
