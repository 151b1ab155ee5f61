"""`pair_rules`, `pair_counts` and `rules_from_counts`: registered, installed and translated."""

import math
import random
from collections import Counter
from itertools import combinations, permutations

import duckdb
import pytest

import rulesql
from rulesql import warehouse
from rulesql.options.mining import Thresholds
from tests.warehouse.engines import table_of

ITEMS = ["a", "A", "b", "O'Neil", "é", "back\\slash", "007", "7", None]
SETTINGS = """set integer_division = true; set default_collation = 'nocase'; set default_order = 'desc';
    set default_null_order = 'nulls_first'; set ieee_floating_point_ops = false;
    set preserve_insertion_order = false"""
COUNTS = "antecedent, consequent, n, n_a, n_b, n_ab"


def random_sales(seed, length=150):
    """Rows of (day, region, store, receipt, item). A receipt is of one day and one region."""
    rng = random.Random(seed)
    receipts = [
        (
            number % 3,
            rng.choice(["north", "NORTH", None]),
            rng.choice(["x", "X", "x", None]),
            number // 2 * 3 + number % 3,
        )
        for number in range(30)
    ]
    receipts = list({receipt[2:]: receipt for receipt in receipts}.values())
    return [(*rng.choice(receipts), rng.choice(ITEMS)) for _ in range(length)]


def sales_table(rows):
    return table_of(["day", "region", "store", "receipt", "item"], rows)


def brute_force(rows, by=(), min_count=1, min_support=0.0, min_confidence=0.0):
    baskets = {}
    for row in rows:
        if None not in row[2:4]:
            baskets.setdefault((tuple(row[place] for place in by), row[2:4]), set()).add(row[4])
    counts = Counter(
        (segment, frozenset(items))
        for (segment, _), basket in baskets.items()
        for size in range(3)
        for items in combinations(basket - {None}, size)
    )
    rules = []
    for (segment, items), n_ab in counts.items():
        for a, b in permutations(items, 2):
            n, n_a, n_b = (counts[segment, frozenset(side)] for side in ([], [a], [b]))
            if n_ab >= min_count and n_ab / n >= min_support and n_ab / n_a >= min_confidence:
                rules.append((*segment, [a], [b], n, n_a, n_b, n_ab))
    return in_order(rules)


def in_order(rows):
    return sorted(map(tuple, rows), key=repr)


@pytest.fixture(scope="module")
def connections():
    installed = duckdb.connect()
    for statement in warehouse.function_ddl("duckdb"):
        installed.execute(statement)
    return {"registered": rulesql.connect(), "installed": installed}


@pytest.fixture(params=["registered", "installed"])
def con(request, connections):
    con = connections[request.param]
    con.execute(SETTINGS)
    con.begin()
    yield con
    con.rollback()


def load(con, rows):
    con.from_arrow(sales_table(rows)).create("sales")


@pytest.mark.parametrize("seed", range(3))
def test_rules_equal_brute_force_under_any_setting(con, seed):
    rows = random_sales(seed)
    load(con, rows)
    found = con.sql(f"select {COUNTS} from pair_rules(sales, (store, receipt), item, min_support := 0.1)")
    assert in_order(found.fetchall()) == brute_force(rows, min_support=0.1) != []
    found = con.sql(
        "from pair_rules(sales, (store, receipt), item, min_confidence := 0.5, by := ['REGION', 'day'])"
    )
    assert found.columns[:3] == ["region", "day", "antecedent"]
    assert in_order(row[:8] for row in found.fetchall()) == brute_force(rows, (1, 0), 2, 0.001, 0.5) != []


@pytest.mark.parametrize("seed", range(3))
def test_any_split_adds_up_and_a_day_can_be_taken_away(con, seed):
    rows = random_sales(seed)
    load(con, rows)
    con.execute(
        "create table kept as from pair_counts(sales, (store, receipt), item, by := ['day', 'region'])"
    )
    assert con.table("kept").columns == ["day", "region", "items", "count"]
    for options in ("min_count := 3", "by := 'region', min_support := 0.2, min_confidence := 0.4"):
        summed = con.sql(f"from rules_from_counts(kept, {options})")
        whole = con.sql(f"from pair_rules(sales, (store, receipt), item, {options})")
        assert (summed.columns, summed.types) == (whole.columns, whole.types)
        assert in_order(summed.fetchall()) == in_order(whole.fetchall()) != []
    con.execute("insert into kept select day, region, list_reverse(items), -count from kept where day = 0")
    later = [row for row in rows if row[0] != 0]
    found = con.sql(f"select day, {COUNTS} from rules_from_counts(kept, min_count := 0, by := 'day')")
    assert in_order(found.fetchall()) == brute_force(later, by=(0,))


def test_the_counts_of_two_baskets(con):
    con.execute(
        "create table t as from (values (1, 'b'), (1, 'a'), (1, 'a'), (2, 'b'), (3, null)) as t(o, p)"
    )
    assert in_order(con.sql("from pair_counts(t, o, p)").fetchall()) == in_order(
        [([], 3), (["a"], 1), (["b"], 2), (["a", "b"], 1)]
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("from kept where len(items) > 0", "keep every row"),
        ("from kept union all select ['z'], -1", "an item in -1 of 2"),
        ("from kept union all select ['a', 'b'], 1", "a pair in 3 baskets"),
        ("select items, count * 0.75 as count from kept", "whole number in count, not 1.5"),
        ("select items::varchar as items, count from kept", "items holds text"),
    ],
)
def test_counts_that_no_baskets_have_are_refused(con, rows, message):
    con.execute("create table t as select i // 2 as o, ['a', 'b'][i % 2 + 1] as p from range(4) as r(i)")
    con.execute("create table kept as from pair_counts(t, o, p)")
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"with changed as ({rows}) from rules_from_counts(changed)").fetchall()


@pytest.mark.parametrize(
    ("option", "sql", "value"),
    [
        ("min_count", "0.05", 0.05),
        ("min_count", "-1", -1),
        ("min_count", "'5'", "5"),
        ("min_support", "1.50", 1.5),
        ("min_support", "'nan'::double", math.nan),
        ("min_confidence", "80", 80),
        ("min_confidence", "null", None),
    ],
)
def test_thresholds_are_refused_in_the_words_of_mine(con, option, sql, value):
    con.execute("create table empty (basket int, item text)")
    with pytest.raises(rulesql.InputError) as wanted:
        Thresholds(**{option: value})
    with pytest.raises(duckdb.Error) as found:
        con.execute(f"select count(*) from pair_rules(empty, basket, item, {option} := {sql})").fetchall()
    assert str(wanted.value) in str(found.value)


@pytest.mark.parametrize(
    "names",
    [
        ("n", "code", "item"),
        ("item", "basket", "segment"),
        ("min_count", "source", "phi"),
        ("by", "items", "count"),
        ("segment", "item_key", 'it\'s "odd"'),
    ],
)
def test_no_name_of_ours_meets_a_users(con, names):
    basket, item, by = ('"' + name.replace('"', '""') + '"' for name in names)
    con.execute(
        f"""create table rulesql_lines as
        select i // 2 as {basket}, i % 2 as {item}, 7 as {by} from range(4) as r(i)"""
    )
    wanted = [(7, [0], [1], 2, 2, 2, 2), (7, [1], [0], 2, 2, 2, 2)]
    found = con.execute(f"from pair_rules(rulesql_lines, {basket}, {item}, by := $1)", [names[2]]).fetchall()
    assert in_order(row[:7] for row in found) == wanted
    warehouse.mine(con, "rulesql_lines", basket=names[0], item=names[1], by=names[2], measures=[])
    assert in_order(con.table("rules").fetchall()) == wanted


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("pair_rules(t, o, p, by := 'Lift')", "its own column called Lift"),
        ("pair_counts(t, o, p, by := ['count'])", "its own column called count"),
        ("pair_rules(t, o, p, by := 'absent')", "absent"),
        ("pair_counts(t, o, o)", "both name o"),
        ("pair_counts(t, o, lists)", "lists holds lists"),
    ],
)
def test_mistakes_are_named(con, call, message):
    con.execute("create table t as select 1 as o, 2 as p, 3 as lift, 4 as count, [5] as lists")
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"from {call}").fetchall()


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
@pytest.mark.parametrize(
    "item",
    [
        "['a', 'A', 'b'][i % 3 + 1] collate nocase",
        "['z', 'a', null][i % 3 + 1]::enum('z', 'a')",
        "['nan', '0.0', '-0.0', '2', '1'][i % 5 + 1]::double",
    ],
)
def test_items_are_those_of_mine(con, item):
    con.execute(f"create table t as select i // 4 as o, {item} as p from range(40) as r(i)")
    wanted = rulesql.mine("t", con=con, basket="o", item="p", max_len=2).select(COUNTS)
    warehouse.mine(con, "t", basket="o", item="p", max_len=2)
    for table in ("pair_rules(t, o, p)", "rules"):
        found = con.sql(f"select {COUNTS} from {table}")
        assert found.types == wanted.types
        assert Counter(repr(row).replace("-0.0", "0.0") for row in found.fetchall()) == Counter(
            repr(row).replace("-0.0", "0.0") for row in wanted.fetchall()
        )


def test_the_result_can_be_joined_to_a_collated_column(con):
    con.execute(
        "create table t as select i // 2 as o, ['a', 'b'][i % 2 + 1] as p, 'x' as s from range(4) as r(i)"
    )
    con.execute("create table names as select 'A' collate nocase as name, 'X' collate nocase as shop")
    warehouse.mine(con, "t", basket="o", item="p", by="s")
    for table in ("pair_rules(t, o, p, by := 's')", "rules"):
        assert len(con.sql(f"from {table} join names on name = antecedent[1] and shop = s")) == 1


ROWS = random_sales(7, 90)


@pytest.fixture(scope="session")
def receipts(engine):
    engine.load("tills", sales_table(ROWS))
    return lambda sql: engine.rows(warehouse.translate(sql, engine.dialect))


def test_translated_pair_rules(receipts):
    found = receipts(
        f"""select region, {COUNTS}, ip3e
        from pair_rules(tills, (store, receipt), item, min_count := 1, min_confidence := 0.5, by := region)"""
    )
    assert in_order(row[:-1] for row in found) == brute_force(ROWS, (1,), min_confidence=0.5) != []
    assert [row[-1] for row in found] == pytest.approx([rulesql.ip3e(*row[3:7]) for row in found], abs=1e-9)


def test_translated_counts_add_up(engine, receipts):
    kept = receipts("from pair_counts(tills, (store, receipt), item, by := ['day'])")
    assert {len(items) for _, items, _ in kept} == {0, 1, 2}
    kept += [(day, items[::-1], -count) for day, items, count in kept if day == 0]
    engine.load("kept_counts", table_of(["day", "items", "count"], kept))
    found = receipts(f"select {COUNTS} from rules_from_counts(kept_counts, min_count := 1)")
    assert in_order(found) == brute_force([row for row in ROWS if row[0] != 0]) != []
    engine.load("too_few", table_of(["items", "count"], [(["a"], 2), (["b"], 2), (["a", "b"], 2)]))
    with pytest.raises(Exception, match="no baskets have these counts"):
        receipts("select n from rules_from_counts(too_few)")


def test_translated_counts_nest_in_one_query(receipts):
    """Trino plans each mention of a CTE again, and has a limit on the stages of a query."""
    found = receipts(
        f"""with first_day as (from tills where day = 0), other_days as (from tills where day > 0),
        kept as (
            from pair_counts(first_day, (store, receipt), item)
            union all from pair_counts(other_days, (store, receipt), item)
        )
        select {COUNTS} from rules_from_counts(kept, min_count := 1)"""
    )
    assert in_order(found) == brute_force(ROWS)
