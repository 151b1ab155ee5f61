"""What is saved comes back: every type of item and of segment, in every format."""

import gzip
import io
import shutil
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from rulesql import InputError, connect, discover, mine, prune, read_rules, recommend, save

RELEASED = Path(__file__).with_name("released")  # written by 0.1.0, and never again
FORMATS = ["rules.csv", "rules.parquet", "rules.duckdb"]
PAIRS = {
    "bigint": ["9223372036854775807", "-9223372036854775808"],
    "ubigint": ["18446744073709551615", "18446744073709551614"],
    "hugeint": ["170141183460469231731687303715884105727", "-170141183460469231731687303715884105726"],
    "uhugeint": ["340282366920938463463374607431768211455", "1"],
    "bignum": ["1" + "0" * 50, "1" + "0" * 49 + "1"],
    "decimal(38, 2)": ["123456789012345678901234567890.10", "123456789012345678901234567890.11"],
    "decimal(4, 2)": ["1.10", "2.00"],
    "float": ["0.1", "3"],
    "double": ["0.1", "1e300"],
    "boolean": ["true", "false"],
    "date": ["2024-01-31", "1999-12-01"],
    "timestamp": ["2024-01-31 01:02:03.5", "2024-01-31 00:00:00"],
    "timestamp_ns": ["2024-01-31 01:02:03.123456789", "2024-01-31 01:02:03.123456788"],
    "timestamptz": ["2024-01-31 01:02:03+02", "2024-01-31 01:02:03+03"],
    "time": ["01:02:03", "23:00:00.25"],
    "timetz": ["12:00:00+02", "10:00:00+00"],
    "interval": ["-1 month", "3 microseconds"],
    "bit": ["0101", "101"],
    "blob": ["\\xFF", "a"],
    "json": ['{"a": 1}', "7"],
    "uuid": ["00000000-0000-0000-0000-000000000001", "ffffffff-0000-0000-0000-000000000001"],
    "enum('b', '007')": ["007", "b"],
}


@pytest.fixture
def con():
    with duckdb.connect() as con:
        yield con


def as_text(rules):
    return rules.select("segment::varchar, antecedent::varchar, consequent::varchar, n").fetchall()


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("kind", PAIRS)
def test_items_and_segments_of_every_type(con, tmp_path, name, kind):
    one, other = (f"'{value}'::{kind}" for value in PAIRS[kind])
    rules = con.sql(f"""
        from (values ({one}, [{one}], [{other}], 4), ({other}, [{other}], [{one}], 5))
            as rules (segment, antecedent, consequent, n)
    """)
    save(rules, tmp_path / name)
    loaded = read_rules(tmp_path / name, con=con)
    if name == "rules.csv":  # which may give the same values as text
        form = "double" if kind == "float" else "varchar"
        values = f"segment::{form}, antecedent::{form}[], consequent::{form}[]"
        assert loaded.select(values).fetchall() == rules.select(values).fetchall()
    else:
        assert as_text(loaded) == as_text(rules)
        assert loaded.types == rules.types or kind.startswith("enum")


@pytest.mark.parametrize(
    "kind", ["float", "double", "decimal(4, 2)", "boolean", "date", "timestamptz", "uhugeint"]
)
def test_rules_from_a_csv_still_meet_their_segments_and_items(con, tmp_path, kind):
    one, other = (f"'{value}'::{kind}" for value in PAIRS[kind])
    sales = con.sql(
        f"from unnest([{one}, {other}]) s (shop), range(4) b (basket), unnest([{one}, {other}]) i (item)"
    )
    shape = {"basket": "basket", "item": "item", "by": "shop"}
    save(mine(sales, **shape), tmp_path / "rules.csv")
    advice = recommend(tmp_path / "rules.csv", sales.filter(f"item = {one}"), **shape)
    assert advice.select(f"item::{kind} = {other}").fetchall() == [(True,)] * 8


@pytest.mark.parametrize("name", FORMATS)
def test_negated_items_keep_every_digit(con, tmp_path, name):
    item = "{'item': 170141183460469231731687303715884105727::hugeint, 'present': false}"
    rules = con.sql(f"select [{item}] as antecedent, [{item}] as consequent")
    save(rules, tmp_path / name)
    assert read_rules(tmp_path / name).fetchall() == rules.fetchall()


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("rules.csv", "map {1: 2}"),
        ("rules.csv", "union_value(a := 1)"),
        ("rules.parquet", "union_value(a := 1)"),
        ("rules.parquet", "1::variant"),
        ("rules.duckdb", "1::variant"),
    ],
)
def test_items_that_a_format_cannot_hold_are_refused(con, tmp_path, name, item):
    with pytest.raises(InputError, match=r"cannot hold (items|values) of the type (MAP|UNION|VARIANT)"):
        save(con.sql(f"select [{item}] as antecedent, [{item}] as consequent"), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_sums_are_integers_in_parquet(con, tmp_path):
    save(con.sql("select sum(9007199254740993) as total, interval 2 day as span"), tmp_path / "sums.parquet")
    assert [kind.id for kind in con.read_parquet(str(tmp_path / "sums.parquet")).types] == [
        "bigint",
        "interval",
    ]


@pytest.mark.parametrize("order", ["*", "* exclude (segment), segment", "margin, * exclude (margin)"])
@pytest.mark.parametrize(
    "values",
    [
        "'007', '7'",
        "'1.10', '2.50'",
        "'1', '1.5'",
        "'NA', '1'",
        "'1e3', '1,5'",
        "'True', 'False'",
        "1.0::double, 2.0",
        "true, false",
        "date '2024-01-31', null",
    ],
)
def test_no_column_of_a_csv_is_altered_wherever_it_stands(con, tmp_path, order, values):
    rules = con.sql(f"""
        select segment, ['a'] as antecedent, ['b'] as consequent, 9::bigint as n, 1 / 3 as margin
        from unnest([{values}]) as segments (segment)
    """).select(order)
    save(rules, tmp_path / "rules.csv")
    loaded = read_rules(tmp_path / "rules.csv")
    assert (loaded.types, loaded.fetchall()) == (rules.types, rules.fetchall())


def test_numbers_of_the_users_own_stay_numbers(tmp_path):
    (tmp_path / "rules.csv").write_text(
        'antecedent;consequent;price;margin;note\n[a];[b];12.50;2;x\n[b];[c];3.00;1,5;"1.10"\n'
    )
    assert read_rules(tmp_path / "rules.csv").select("price, margin, note").fetchall() == [
        (Decimal("12.50"), 2.0, "x"),
        (Decimal("3.00"), 1.5, "1.10"),
    ]


@pytest.mark.parametrize("name", [*FORMATS, "rules.json"])
def test_only_the_sides_are_required(con, tmp_path, name):
    rules = con.sql("select ['007'] as Antecedent, ['b'] as consequent")
    if name.endswith("json"):
        rules.query("rules", f"copy rules to '{tmp_path / name}'")
    else:
        save(rules, tmp_path / name)
    loaded = read_rules(tmp_path / name)
    assert (loaded.columns, loaded.fetchall()) == (["antecedent", "consequent"], [(["007"], ["b"])])


def test_rules_on_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((RELEASED / "rules.csv").read_bytes())))
    assert read_rules("-").fetchall() == read_rules(RELEASED / "rules.parquet").fetchall()


@pytest.mark.parametrize("name", FORMATS)
def test_what_the_first_release_saved(tmp_path, name):
    if name == "rules.duckdb":
        (tmp_path / name).write_bytes(gzip.decompress((RELEASED / "rules.duckdb.gz").read_bytes()))
    else:
        shutil.copy(RELEASED / name, tmp_path)
    expected = [
        (shop, *rule)
        for shop in ("007", "1.10", "=x")
        for rule in [
            (["a,b"], ["café"], 4, 2, 3, 2, 1.0, 4 / 3),
            (["café"], ["a,b"], 4, 3, 2, 2, 2 / 3, 4 / 3),
        ]
    ]
    assert sorted(read_rules(tmp_path / name).fetchall()) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_settings_and_names_of_the_users_change_nothing(con, tmp_path, name):
    con.execute("""
        create temp table saved as select 1; create temp table _rulesql_saved as select 1;
        create table reject_errors as select 1; create table sides as select 1;
        create macro to_json(x) as 'mine'; create macro regexp_matches(x, y) as true;
        create macro trim(x) as ''; create macro json_valid(x) as false; create macro lower(x) as '';
        set default_collation = 'nocase'; set default_order = 'desc'; set integer_division = true;
        set arrow_output_version = '1.4'; set produce_arrow_string_view = true;
        set arrow_large_buffer_size = true; set arrow_lossless_conversion = true;
    """)
    rules = con.sql("""
        from (values ('a', ['x'], ['X'], true, 0.5::double), ('A', ['X'], ['x'], false, 2))
            as rules (segment, antecedent, consequent, flag, lift)
    """)
    save(rules, tmp_path / name)
    save(rules, tmp_path / name, replace=True)
    assert read_rules(tmp_path / name, con=con).fetchall() == rules.fetchall()
    assert con.sql("from _rulesql_saved, saved, reject_errors").fetchall() == [(1, 1, 1)]


NESTED_RULES = """
    from (values (['a,b'], ['007'], 0.5), (['a,b', 'it''s "x" "y"'], ['007'], 0.4), (['é', 'x'], ['y'], 0.3))
    as rules(antecedent, consequent, confidence)
"""


@pytest.mark.parametrize("write", [save, duckdb.DuckDBPyRelation.write_csv])
def test_lists_are_lists_whichever_reader_opens_the_csv(tmp_path, write):
    con = connect()
    path = str(tmp_path / "rules.csv")
    write(con.sql(NESTED_RULES), path)
    kept = [(["a,b"], ["007"], 0.5), (["é", "x"], ["y"], 0.3)]
    assert con.sql(f"from prune_rules('{path}')").fetchall() == kept
    for rules in (path, con.read_csv(path), pd.read_csv(path)):
        assert prune(rules).fetchall() == kept


def test_single_items_in_brackets_stay_items(con):
    rules = con.sql("select '[new]' as antecedent, 'tea' as consequent, 0.5 as confidence")
    assert prune(rules).fetchall() == [(["[new]"], ["tea"], 0.5)]


@pytest.mark.parametrize("side", ["['a' 'b']", "[ 1 22]", "[{'item': a, 'present': true}]"])
def test_lists_that_would_be_misread_are_refused(tmp_path, side):
    path = tmp_path / "rules.csv"
    path.write_text(f'antecedent,consequent,lift\n"{side}",[c],2\n')
    for rules in (path, pd.read_csv(path)):
        with pytest.raises(InputError, match="is not a list of items"):
            prune(rules, "lift")


def test_absences_left_as_text_are_refused(con):
    side = """'[{"item": "a", "present": false}]'"""
    with pytest.raises(InputError, match="read_rules"):
        prune(con.sql(f"select {side} as antecedent, {side} as consequent"))


def test_findings_keep_their_families_and_labels_in_a_csv(con, tmp_path):
    names = con.sql("select i as id, 'no. ' || i as name from range(8) as r(i)")
    baskets = [[1, 2, 3], [4, 5], [6, 7]] * 30
    findings = discover(baskets, con=con, adjust=None, labels=(names, "id", "name"))
    assert any(family for (family,) in findings.select("family").fetchall())
    save(findings, tmp_path / "findings.csv")
    assert read_rules(tmp_path / "findings.csv").fetchall() == findings.fetchall()
