"""A dbt-duckdb plugin. Name the module `rulesql.dbt` under `plugins` in profiles.yml."""

from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin

from rulesql.functions.connection import register


class Plugin(BasePlugin):
    """Gives models and tests the measures, `contingency`, `pair_rules` and `mine_rules`.

    With `install: true` in its config it also stores them in the database, so that models which
    are views work in clients that have no rulesql.
    """

    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._installs = bool(plugin_config.get("install"))

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        if self._installs:
            from rulesql.warehouse import install

            install(conn)
        register(conn)

    def configure_cursor(self, cursor: duckdb.DuckDBPyConnection) -> None:
        """Each model runs on a cursor of its own, which cannot see the connection's TEMP macros."""
        register(cursor)
