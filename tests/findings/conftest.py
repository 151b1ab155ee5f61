import warnings

import duckdb
import pytest

from rulesql import discover
from rulesql.errors import DataWarning


@pytest.fixture(scope="module")
def con():
    with duckdb.connect() as con:
        yield con


@pytest.fixture
def rows_of(con):
    """The findings as dicts, with no warning if there are none. Without `columns`, a table is long."""

    def run(source, con=con, **options):
        shape = {} if "columns" in options else {"basket": "basket", "item": "item"}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No findings", DataWarning)
            return discover(source, con=con, **shape | options).to_arrow_table().to_pylist()

    return run
