"""The same input gives the same table, or the same refusal, through Python, SQL, the shell and the warehouse.

Each seed draws a table, options that may be wrong, and the settings of a connection. The reference is the
Python function on a connection with default settings.
"""

import contextlib
import io
import math
import random
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import duckdb
import pandas as pd
import pytest

import rulesql
from rulesql.cli import main
from rulesql.cli.parameters import as_flags
from rulesql.options.catalog import OPERATIONS
from rulesql.runtime.sqltext import identifier, literal

pytestmark = pytest.mark.filterwarnings("ignore::rulesql.DataWarning")

SETTINGS = [
    "set integer_division = true",
    "set default_order = 'desc'",
    "set default_null_order = 'nulls_first'",
    "set default_collation = 'nocase'",
    "set preserve_insertion_order = false",
    "set ieee_floating_point_ops = false",
    "set arrow_output_version = '1.4'; set produce_arrow_string_view = true",
    "set arrow_output_version = '1.4'; set arrow_output_list_view = true",
    "set arrow_large_buffer_size = true",
    "set arrow_lossless_conversion = true",
    "set python_enable_replacements = false",
    "set threads = 1",
    "create table scored (a int); create table saved (a int); create table lines (a int)",
]
ITEMS = {
    "varchar": ["a", "A", "b", "it's", "x, y", " c", "é", "007", "7", "NULL", "[d]"],
    "varchar collate nocase": ["a", "A", "b", "B", "c"],
    "integer": [0, 1, 2, -3, 40, 5],
    "double": [0.1, 1.0, 2.5, -1e300, 7.0],
    "date": ["2024-01-01", "2024-02-29", "1999-12-31", "2030-06-06"],
    "decimal(6, 2)": ["1.10", "1.01", "2.00", "-3.50"],
}
# Names that our own queries use too.
SEGMENT_NAMES = ["region", "segment", "row", "value", "code", "coverage", "my store", "top", "name"]
GOOD = {
    "min_count": [1, 2, 3],
    "min_support": [0.05, 0.2],
    "min_confidence": [0.3, 0.5],
    "max_len": [2, 4],
    "max_consequent": [2],
    "measures": [["lift", "lift", "confidence", "support"], ["ip3e", "conviction"], ["phi"]],
    "where": ["lift > 1", "n_ab > 2 and ipee > 0.1"],
    "alpha": [0.5],
    "kind": ["closed", "maximal"],
    "measure": ["lift", "ipee"],
    "negate": [True],
    "direction": ["apart"],
    "fill": [True],
    "on": ["confidence"],
}
BAD = {
    "min_count": [0.05, -1],
    "min_support": [2.5],
    "min_confidence": [80.5],
    "max_len": [0],
    "measures": [["lfit"]],
    "measure": ["lfit"],
    "top": [0],
    "alpha": [5.5],
    "kind": ["open"],
}
PAIR_OPTIONS = {"basket", "item", "by", "min_count", "min_support", "min_confidence"}
WAREHOUSE_OPTIONS = {*PAIR_OPTIONS, "max_len", "max_consequent", "measures"}


@dataclass
class Case:
    operation: str
    item_type: str
    segment: str
    rows: list[tuple]
    options: dict
    settings: list[str]

    @classmethod
    def draw(cls, operation, seed, allowed=None):
        rng = random.Random(f"{operation} {seed}")
        item_type, segment = rng.choice(list(ITEMS)), rng.choice(SEGMENT_NAMES)
        rows = []
        for receipt in range(rng.choice([0, 6, 30, 30, 30])):
            till, part = rng.choice([1, 2, 2, None]), rng.choice(["n", "N", None])
            items = rng.choices([*ITEMS[item_type], None], k=rng.randint(1, 5))
            if len(items) > 2:  # something to discover
                items += ITEMS[item_type][:2]
            rows += [(till, receipt if rng.random() < 0.97 else None, item, part) for item in items]
        rng.shuffle(rows)

        declared = {option.name for option in OPERATIONS[operation].options} & (allowed or {*GOOD, *BAD})
        options = {name: rng.choice(GOOD[name]) for name in GOOD if name in declared and rng.random() < 0.3}
        if operation in ("mine", "rescore", "recommend") and not allowed and rng.random() < 0.4:
            options |= {"order_by": rng.choice(["ip3e", "lift", "fisher_p"]), "top": rng.choice([1, 4])}
        if (wrong := sorted(declared & set(BAD))) and rng.random() < 0.2:
            name = rng.choice(wrong)
            options[name] = rng.choice(BAD[name])
        if "source" in OPERATIONS[operation].tables:
            options |= {"basket": rng.choice([["receipt"], ["till", "receipt"]]), "item": "thing"}
            if operation in ("recommend", "counter_examples"):  # SQL gives a key of several columns no names
                options["basket"] = ["receipt"]
            if operation == "compare":
                options |= {"between": segment, "alpha": 0.99}
            elif rng.random() < 0.4:
                options["by"] = [segment]
            if operation in ("mine", "rescore") and not allowed and rng.random() < 0.3:
                options |= {"customer": "till", "time": "receipt", "within": 3}
        return cls(operation, item_type, segment, rows, options, rng.sample(SETTINGS, rng.choice([1, 3, 6])))

    def connect(self, database=":memory:", settings=()):
        """A connection that holds the tables `sales` and `found`."""
        con = duckdb.connect(database)
        segment = identifier(self.segment)
        con.execute(f"create table sales (till int, receipt int, thing {self.item_type}, {segment} varchar)")
        if self.rows:
            values = ", ".join(f"({', '.join(map(literal, row))})" for row in self.rows)
            con.execute(f"insert into sales values {values}")
        if "rules" in OPERATIONS[self.operation].tables:
            by = self.options.get("by", self.segment if len(self.rows) % 2 else None)
            found = rulesql.mine("sales", con=con, basket="receipt", item="thing", min_count=1, by=by)
            found.limit(1 if self.operation == "counter_examples" else 1000).create("found")
        for setting in settings:
            con.execute(setting)
        return con

    @property
    def tables(self):
        return ["found" if name == "rules" else "sales" for name in OPERATIONS[self.operation].tables]

    def in_python(self, con):
        return getattr(rulesql, self.operation)(*self.tables, con=con, **self.options)

    def in_sql(self, con, function=None):
        options, arguments = dict(self.options), self.tables
        if "basket" in options:
            arguments += [f"({', '.join(options.pop('basket'))})", options.pop("item")]
        arguments += [f"{identifier(name)} := {literal(value)}" for name, value in options.items()]
        function = function or OPERATIONS[self.operation].sql_name
        return con.sql(f"from {function}({', '.join(arguments)})")

    def in_a_shell(self, folder):
        self.connect(folder / "in.duckdb").close()
        arguments = [self.operation.replace("_", "-"), *self.tables, "--db", folder / "in.duckdb"]
        for name, value in self.options.items():
            arguments.append(f"--{name.replace('_', '-')}")
            if value is not True:
                arguments.append(",".join(value) if isinstance(value, list) else value)
        errors = io.StringIO()
        with contextlib.redirect_stderr(errors), pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--output", str(folder / "out.duckdb"), "--table", "result"])
        if stop.value.code:
            raise rulesql.InputError(errors.getvalue())
        return duckdb.connect(folder / "out.duckdb").table("result")


def outcome(call, ordered=False):
    """The columns, their types and the rows; or the message of the refusal."""
    try:
        result = call()
        rows = [tuple(map(rounded, row)) for row in result.fetchall()]
    except (rulesql.Error, duckdb.InvalidInputException) as error:
        return str(error)
    return result.columns, list(map(str, result.types)), rows if ordered else sorted(rows, key=repr)


def rounded(value):
    return round(value, 8) if isinstance(value, float) and math.isfinite(value) else value


def assert_same(found, expected, *, wording=True):
    if not isinstance(expected, str):
        assert found == expected
        return
    assert isinstance(found, str), f"not refused: {expected}"
    # The shell adds each option's flag, and checks the types of values itself.
    assert (expected if wording else expected.split()[0].strip(":").split("_")[-1]) in found


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("seed", range(8))
def test_python_sql_and_the_shell_agree(operation, seed, tmp_path):
    case = Case.draw(operation, seed)
    ordered = "top" in case.options
    expected = outcome(lambda: case.in_python(case.connect()), ordered)
    con = rulesql.register(case.connect(settings=case.settings))
    assert_same(outcome(lambda: case.in_python(con), ordered), expected)
    assert_same(outcome(lambda: case.in_sql(con), ordered), expected)
    if seed % 3 == 0:
        function = f"rulesql.{OPERATIONS[operation].sql_name}"
        assert_same(outcome(lambda: case.in_sql(con.cursor(), function), ordered), expected)
        assert_same(outcome(lambda: case.in_a_shell(tmp_path), ordered), expected, wording=False)


@pytest.mark.parametrize("seed", range(12))
def test_pair_rules_agrees_with_mine(seed):
    case = Case.draw("mine", seed, PAIR_OPTIONS)
    expected = outcome(lambda: rulesql.mine("sales", con=case.connect(), max_len=2, **case.options))
    con = case.connect(settings=case.settings)
    rulesql.register(con) if seed % 4 else rulesql.install(con)
    assert_same(outcome(lambda: case.in_sql(con, "pair_rules")), expected)


@pytest.mark.parametrize("seed", range(12))
def test_mining_inside_the_engine_agrees_with_mine(seed):
    case = Case.draw("mine", seed, WAREHOUSE_OPTIONS)
    con = case.connect(settings=case.settings)

    def inside():
        rulesql.warehouse.mine(con, "sales", into="result", **case.options)
        return con.table("result")

    assert_same(outcome(inside), outcome(lambda: case.in_python(case.connect())))


# For each shape: a query over the table `carts`, the call in Python, and the same in SQL where it differs.
SHAPES = {
    "lists": ("things", {"item": "things"}, "item := things"),
    "one cell": (
        "array_to_string(things, ', ') as cart",
        {"item": "cart", "split": ","},
        "item := cart, split := ','",
    ),
    "slots": (", ".join(f"things[{i}] as slot{i}" for i in (1, 2, 3, 4)), {"item": "*"}, "item := '*'"),
    "ticks": (", ".join(f"if('{x}' in things, 'x', null) as {x}" for x in "abcd"), {"columns": "*"}, None),
    "yes and no": (
        ", ".join(f"if('{x}' in things, 'Yes', 'No') as {x}" for x in "abcd"),
        {"columns": "*", "present": "Yes"},
        None,
    ),
    "quantities": (
        ", ".join(f"if('{x}' in things, 1 + id % 3, 0) as {x}" for x in "abcd"),
        {"columns": "*", "quantities": True},
        None,
    ),
}


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    """A database with the same baskets as a long table and in every other shape, and some of their rules."""
    rng, path = random.Random(0), tmp_path_factory.mktemp("shapes") / "shapes.duckdb"
    carts = [sorted({*rng.sample("abcd", rng.randint(1, 2)), *rng.choice(["", "ab"])}) for _ in range(300)]
    with rulesql.connect(path) as con:
        con.from_df(pd.DataFrame({"id": range(len(carts)), "things": carts})).create("carts")
        con.execute("create table long as select id, unnest(things) as thing from carts")
        for name, (columns, _, _) in SHAPES.items():
            con.execute(f"create table {identifier(name)} as select id, {columns} from carts")
        rulesql.mine("long", con=con, basket="id", item="thing").create("found")
        con.execute("create table one as from found limit 1")
    with rulesql.connect(path, read_only=True) as con:
        yield con, path


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", [name for name in OPERATIONS if name not in ("prune", "compare")])
def test_every_shape_gives_the_long_tables_result(shaped, shape, name, tmp_path):
    (con, path), operation = shaped, OPERATIONS[name]
    _, options, in_sql = SHAPES[shape]
    rules = ["one" if name == "counter_examples" else "found"] if "rules" in operation.tables else []
    function = getattr(rulesql, name)
    expected = outcome(lambda: function(*rules, "long", con=con, basket="id", item="thing"))
    assert outcome(lambda: function(*rules, shape, con=con, basket="id", **options)) == expected

    named = in_sql or ", ".join(f"{identifier(key)} := {literal(value)}" for key, value in options.items())
    query = f"from {operation.sql_name}({', '.join([*rules, identifier(shape)])}, id, {named})"
    assert outcome(lambda: con.sql(query)) == expected

    flags = shlex.split(as_flags({"basket": "id", **options}))
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                name.replace("_", "-"),
                *rules,
                shape,
                "--db",
                str(path),
                *flags,
                "-o",
                str(tmp_path / "out.parquet"),
            ]
        )
    assert outcome(lambda: duckdb.read_parquet(str(tmp_path / "out.parquet"))) == expected


def test_table_functions_nest_over_ctes_and_views():
    con = rulesql.connect()
    con.execute("create view sales as from 'examples/shop.csv'")
    shape = {"con": con, "basket": "order_id", "item": "product"}
    expected = rulesql.recommend(
        rulesql.prune(rulesql.mine("sales", min_count=20, **shape)), "sales", **shape
    )
    found = con.sql("""
        with mined as (from mine_rules(sales, order_id, product, min_count := 20)),
        pruned as (from prune_rules(mined))
        from recommend_items(pruned, sales, order_id, product)
    """)
    assert found.fetchall() == expected.fetchall()


def test_without_a_connection_the_measures_are_at_hand():
    duckdb.set_default_connection(duckdb.connect())
    rules = rulesql.mine(pd.DataFrame({"items": [["a", "b"]] * 3 + [["a"], ["c"]]}), item="items")
    assert sorted(rules.select("conviction(n, n_a, n_b, n_ab)").fetchall()) == [(1.6,), (math.inf,)]


def test_several_threads_need_no_connection():
    duckdb.set_default_connection(duckdb.connect())
    frame = pd.read_csv("examples/shop.csv")

    def work(min_count):
        rules = rulesql.mine(frame, basket="order_id", item="product", min_count=min_count)
        return rulesql.prune(rules).select("antecedent, consequent, phi(n, n_a, n_b, n_ab)").fetchall()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(20, 44))) == list(map(work, range(20, 44)))
