"""The UDFs take counts of any numeric type, however the connection hands them to Arrow."""

import pytest

import rulesql

SETTINGS = [
    "reset arrow_lossless_conversion",
    "set arrow_lossless_conversion = true",
    "set arrow_output_version = '1.5'; set produce_arrow_string_view = true;"
    "set arrow_output_list_view = true; set arrow_large_buffer_size = true",
]
TYPES = ["utinyint", "hugeint", "uhugeint", "bignum", "decimal(4, 1)", "decimal(12, 2)", "float"]


@pytest.mark.parametrize("settings", SETTINGS, ids=["default", "lossless", "views"])
def test_no_arrow_setting_changes_a_score(settings):
    con = rulesql.connect()
    expected = [(pytest.approx(0.981145, abs=1e-6),) * 3, (None,) * 3]
    for connection in (con, con.cursor()):  # a cursor has the UDFs without the macros in front
        connection.execute(settings)
        for kind in TYPES:
            counts = f"n: 100::{kind}, n_a: 20::{kind}, n_b: 50::{kind}, n_ab: unnest([18, null])::{kind}"
            scores = f"ip3e(t), ip3e(t, 2::{kind}), ip3e(n, n_a, n_b, n_ab)"
            query = f"select {scores} from (select 'text' as note, [1] as items, {counts}) as t"
            assert connection.execute(query).fetchall() == expected
