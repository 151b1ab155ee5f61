"""A dbt-duckdb plugin. Name the module `rulesql.dbt` under `plugins` in profiles.yml."""

from collections.abc import Mapping
from itertools import pairwise

import duckdb
import sqlglot
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.events.base_types import EventMsg
from dbt_common.events.event_manager_client import get_event_manager
from dbt_common.exceptions import DbtRuntimeError
from sqlglot import TokenType

from rulesql.functions.connection import register
from rulesql.warehouse import install
from rulesql.warehouse.functions import needs_python


class Plugin(BasePlugin):
    """Gives models and tests the measures and the table functions.

    With `install: true` in its config it also stores the plain SQL ones in the database, so that models
    which are views work in clients that have no rulesql. A view that would not is refused.
    """

    def initialize(self, plugin_config: Mapping[str, object]) -> None:
        self._installs = bool(plugin_config.get("install"))

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        if self._installs:
            install(conn)
        register(conn)

    def configure_cursor(self, cursor: duckdb.DuckDBPyConnection) -> None:
        """Each model runs on a cursor of its own, which cannot see the connection's TEMP macros."""
        register(cursor)
        # A plugin is not shown the statements, but dbt announces each one before it runs.
        events = get_event_manager()
        if self._installs and _refuse_compiled_view not in events.callbacks:
            events.add_callback(_refuse_compiled_view)


def _refuse_compiled_view(event: EventMsg) -> None:
    if event.info.name != "SQLQuery":
        return
    tokens = sqlglot.tokenize(event.data.sql, "duckdb")
    if [token.token_type for token in tokens[:2]] != [TokenType.CREATE, TokenType.VIEW]:
        return
    for name, following in pairwise(tokens):
        if following.token_type is TokenType.L_PAREN and needs_python(name.text):
            raise DbtRuntimeError(
                f"{name.text} needs Python, so this view would fail outside dbt; materialize it as a table"
            )
