import csv
import datetime
import gzip
import random
import warnings

import duckdb
import openpyxl
import pytest

from rulesql import DataWarning, InputError
from rulesql.sources import read_table

pytestmark = pytest.mark.filterwarnings("error::rulesql.DataWarning")

CLEAN = 'id,item,price,paid\n1,café,1250.5,true\n1,"a,b",-0.75,false\n2,007,,true\n'
SEMICOLONS = "id;item;price;paid\n1;café;1250,5;true\n1;a,b;-0,75;false\n2;007;;true\n"
ROWS = [(1, "café", 1250.5, True), (1, "a,b", -0.75, False), (2, "007", None, True)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="sales.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def column(read):
    def column(*values, delimiter="\t", **options):
        rows = "".join(f"{value}{delimiter}y\n" for value in values)
        return [row[0] for row in read(f"x{delimiter}other\n{rows}", **options).fetchall()]

    return column


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN.replace("id,", '"id",', 1),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "padding": SEMICOLONS.replace(";", " ;\u00a0"),
    "space before quotes": CLEAN.replace(',"', ', "'),
    "delimiter ends each line": CLEAN.replace("\n", ",\n"),
    "delimiter ends the header": CLEAN.replace("\n", ",\n", 1),
    "delimiter ends the rows": CLEAN.replace("e\n", "e,\n"),
    "separate accent": CLEAN.replace("é", "e\u0301"),
    "capital booleans": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "exponent and minus sign": CLEAN.replace("1250.5", "1.2505E3").replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_table(read, form):
    table = read(SAME[form])
    assert table.columns == ["id", "item", "price", "paid"]
    assert [kind.id for kind in table.types] == ["bigint", "varchar", "double", "boolean"]
    assert table.fetchall() == ROWS


@pytest.mark.parametrize(
    "title",
    ["Sales\n", "Sales, 2024\n\n", "Sales,,,\n,,,\n", "From,till 3\nTo,Ann\n", ",Goods,,Till\n", "sep=,\n"],
)
def test_a_title_is_passed_over_aloud_unless_skip_says_so(read, title):
    lines = title.count("\n")
    with pytest.warns(DataWarning, match=f"line {lines + 1} is taken as the header"):
        assert read(title + CLEAN).fetchall() == ROWS
    assert read(title + CLEAN, skip=lines).fetchall() == ROWS


def test_a_header_with_gaps_is_not_a_title(read):
    assert read(",x\n0,a\n1,b\n").columns == ["Unnamed: 0", "x"]
    table = read("id,item,\n1,a,late\n1,b,late\n2,a,\n")
    assert (table.columns, len(table)) == (["id", "item", "Unnamed: 2"], 3)


@pytest.mark.parametrize(
    ("content", "message", "rows"),
    [
        (CLEAN + ",,,\n , ,,\n", "left out 2 blank rows", 3),
        (CLEAN + "Total,,1249.75,\n", "remove it if it is a total", 4),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "looks like data", 1),
    ],
)
def test_doubtful_rows_are_pointed_out(read, content, message, rows):
    with pytest.warns(DataWarning, match=message):
        assert len(read(content, codes=["id"])) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "3,tea\n", r"line 5 \('3,tea'\) has fewer fields"),
        (CLEAN + "3,tea,green,1,true\n", "line 5 .* has more fields"),
        ("id,item\n1,a\n2,b\n3,c,d\n3,e,f\n4,g,h\n5,i,j\n", "line 4 .* has more fields"),
        (CLEAN + '3,"tea,1,true\n4,milk,1,true\n', "line 5 .*quote"),
        ("a,a\n1,2\n", "names two columns 'a'"),
        (" \n\n", "is empty"),
        ("Sales,,\nid,2023,2024\n1,5,6\n", "line 1 names too few columns.*--skip"),
        (CLEAN.encode("cp1252"), "not UTF-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "not UTF-8 text.*--encoding"),
        (b"a,b\n" + b"1,x\n" * 9000 + b"1,\xe9\n", "not UTF-8 text.*--encoding"),
        ("a;b\n1.250;x\n", "1.250 in the column a .*--decimal"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options", [{"encoding": "nope"}, {"delimiter": "::"}, {"decimal": ";"}, {"skip": -1}]
)
def test_bad_options(read, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read(CLEAN, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac-roman"])
def test_encodings(read, encoding):
    assert read("a,b\ncafé,5 €\n".encode(encoding), encoding=encoding, codes="b").fetchall() == [
        ("café", "5 €")
    ]


def test_compression(read):
    packed = gzip.compress(SEMICOLONS.encode())
    assert read(packed, "sales.CSV.gz").fetchall() == ROWS
    with pytest.raises(InputError, match="cannot read"):
        read(packed[:-12], "cut.csv.gz")


@pytest.mark.parametrize(
    "values",
    [
        ("007", "7"),
        ("NA", "FR"),
        ("12345678901234567890", "1"),
        ("+33612345678", "1"),
        ("t", "f"),
        ("01/02/2024",),
    ],
)
def test_values_that_a_type_would_change_stay_text(column, values):
    assert column(*values) == list(values)


@pytest.mark.parametrize(
    "values", [("1.10", "1.1"), ("NA", "1"), ("TRUE", "true"), ("1e3", "1000"), ("-0", "0")]
)
def test_codes_stay_as_typed(column, values):
    warnings.filterwarnings("ignore", ".* stay apart")
    assert column(*values, codes=["X"]) == list(values)


def test_a_long_integer_is_exact(column):
    assert column("900719925474099301", "1") == [900719925474099301, 1]


def test_placeholders_among_numbers_are_missing(column):
    with pytest.warns(DataWarning, match=r"missing in x \(NA, #DIV/0!\)"):
        assert column("1.5", "NA", "#DIV/0!") == [1.5, None, None]


def test_a_placeholder_of_the_numbers_is_pointed_out_among_text(tmp_path):
    path = tmp_path / "birds.csv"
    path.write_text("mass,sex,island\n3750,male,Dream\nNA,NA,Biscoe\n")
    with pytest.warns(DataWarning, match="may be real values in the text of sex;"):
        assert read_table(path).fetchall()[1] == (None, "NA", "Biscoe")


@pytest.mark.parametrize("values", [("1", "2", "about 3"), ("$5", "$7.50")])
def test_text_among_numbers_is_pointed_out(column, values):
    with pytest.warns(DataWarning, match="x is read as text because of"):
        assert column(*values) == list(values)


def test_the_decimal_mark(read, column):
    assert column("1.250") == [1.25]
    assert column("1.250", delimiter=";", decimal=",") == [1250]
    assert column("1,250", decimal=",") == [1.25]
    assert read("a;b\n1.250;0,5\n").fetchall() == [(1250, 0.5)]
    assert read("a;b\n1.250;0.5\n").fetchall() == [(1.25, 0.5)]
    with pytest.warns(DataWarning, match="--decimal"):
        assert read('a,b\n"1,5",x\n').fetchall() == [("1,5", "x")]


def test_an_odd_value_after_a_million_rows(read):
    table = read(b"id,item,size\n" + b"1,7,2\n" * 1_000_000 + b"12345678901234567890,007,2.5\n")
    assert table.distinct().order("size").fetchall() == [
        ("1", "7", 2.0),
        ("12345678901234567890", "007", 2.5),
    ]


def test_only_the_named_columns_are_read_but_every_row_counts(read):
    assert read(CLEAN, columns=["PRICE"]).fetchall() == [(1250.5,), (-0.75,), (None,)]
    with pytest.raises(InputError, match="no column 'cost'; the columns are id, item, price, paid"):
        read(CLEAN, columns=["cost"])


def test_a_header_alone_is_an_empty_table(read):
    table = read("id,item\n")
    assert (table.columns, table.fetchall()) == (["id", "item"], [])


def test_a_glob_is_typed_as_one_table(tmp_path):
    (tmp_path / "1.csv").write_text("id,item\n1,7\n")
    (tmp_path / "2.csv").write_text("Item;ID\n007;2\n")
    assert read_table(tmp_path / "*.csv").fetchall() == [(1, "7"), (2, "007")]
    (tmp_path / "3.csv").write_text("id,cost\n1,7\n")
    with pytest.raises(InputError, match=r"3\.csv has the columns id, cost"):
        read_table(tmp_path / "*.csv")


def test_a_name_is_not_a_pattern(read):
    read("a\n1\n", "o'k1.csv")
    assert read("a\n2\n", "o'k[1].csv").fetchall() == [(2,)]


def test_parquet_and_json(tmp_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    for name in ("a.parquet", "a.json"):
        duckdb.execute(f"copy (select 1 as id, ['007'] as items) to '{folder / name}'")
        assert read_table(folder / name).fetchall() == [(1, ["007"])]
        assert read_table(folder / name, columns=["ID"]).fetchall() == [(1,)]
    assert read_table(tmp_path / "*" / "*.parquet").fetchall() == [(1, ["007"], 2024)]


def test_workbooks(tmp_path, read):
    book = openpyxl.Workbook()
    for row in [["Sales"], [], ["id", "item", "price", "paid"], *ROWS]:
        book.active.append(row)
    other = book.create_sheet("Days")
    other.append(["day", "code"])
    other.append([datetime.date(2024, 1, 5), 7.0])
    book.save(tmp_path / "sales.xlsx")
    with pytest.warns(DataWarning, match="has the sheets Sheet, Days.*--sheet"):
        assert read_table(tmp_path / "sales.xlsx", skip=2).fetchall() == ROWS
    assert read_table(tmp_path / "sales.xlsx", sheet="days", codes=["code"]).fetchall() == [("2024-01-05", 7)]
    with pytest.raises(InputError, match="no sheet 'x'; the sheets are Sheet, Days"):
        read_table(tmp_path / "sales.xlsx", sheet="x")
    with pytest.raises(InputError, match="not a readable workbook"):
        read(CLEAN, "renamed.xlsx")


@pytest.mark.parametrize("seed", range(60))
def test_what_the_csv_module_writes_is_read_back(tmp_path, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", ",", ";", "\t", '"', "'", "\n", " ", "#", "\\", "007", "|"]
    rows = [
        (f"<{''.join(rng.choices(pieces, k=3))}>", rng.randint(-99, 99), rng.choice([None, rng.random()]))
        for _ in range(rng.randint(1, 300))
    ]
    dialect = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    ends = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as stream:
        for row in [("text", "whole", "real"), *rows]:
            csv.writer(stream, lineterminator=rng.choice(ends), **dialect).writerow(row)
    assert read_table(tmp_path / "t.csv").fetchall() == rows


def test_the_public_tables_agree_with_the_csv_module(data):
    warnings.filterwarnings("ignore", ".* stay apart")
    for path in [*(data / "uci").glob("*.csv"), data / "files" / "BreadBasket_DMS.csv"]:
        with path.open(newline="") as stream:
            header, *rows = csv.reader(stream)
        table = read_table(path)
        kinds = [{"bigint": int, "double": float, "varchar": str.strip}[kind.id] for kind in table.types]
        assert table.columns == header
        expected = [
            tuple(kind(cell) if cell else None for kind, cell in zip(kinds, row, strict=True)) for row in rows
        ]
        assert table.fetchall() == expected


@pytest.mark.parametrize("other", ["Tea", "tea.", "\uff54\uff45\uff41"])
def test_two_spellings_of_a_value_stay_apart_with_a_warning(column, other):
    with pytest.warns(DataWarning, match=f"'tea' and '{other}' in x stay apart"):
        assert column("tea", "milk", other) == ["tea", "milk", other]


def test_two_kinds_of_apostrophe_get_a_warning(tmp_path):
    (tmp_path / "sales.csv").write_text("id,item\n1,cook's jam\n2,cook\u2019s jam\n", encoding="utf-8")
    with pytest.warns(DataWarning, match="stay apart"):
        read_table(tmp_path / "sales.csv")
