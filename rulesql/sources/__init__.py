"""Whatever a user hands in, as a DuckDB relation."""

from rulesql.sources.columns import find_column, is_index_column
from rulesql.sources.databases import open_database
from rulesql.sources.files import read_baskets, read_table
from rulesql.sources.filesets import warn_of_baskets_in_several_files
from rulesql.sources.inputs import remember_inputs
from rulesql.sources.tables import File, Source, open_source

__all__ = [
    "File",
    "Source",
    "find_column",
    "is_index_column",
    "open_database",
    "open_source",
    "read_baskets",
    "read_table",
    "remember_inputs",
    "warn_of_baskets_in_several_files",
]
