"""Archives, typed formats, workbooks and sets of files."""

import datetime
import io
import zipfile

import duckdb
import openpyxl
import pyarrow as pa
import pytest

from rulesql import DataWarning, InputError, LimitError, read_baskets, read_table
from rulesql.sources import warn_of_baskets_in_several_files

pytestmark = pytest.mark.filterwarnings("error::rulesql.DataWarning")

CSV = "id,item\n1,café\n2,007\n"
ROWS = [(1, "café"), (2, "007")]
TABLE = pa.table({"id": [1, 2], "item": ["café", "007"]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder that looks like a partition."""
    (tmp_path / "id=9").mkdir()
    monkeypatch.chdir(tmp_path / "id=9")
    return tmp_path / "id=9"


def write(path, table=TABLE):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".feather":
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table)
    elif path.suffix == ".xlsx":
        workbook([table.column_names, *(list(row.values()) for row in table.to_pylist())]).save(path)
    else:
        duckdb.from_arrow(table).query("rows", f"copy rows to '{path}'")
    return path


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("name", ["a.feather", "a.csv.zst", "a.json.zst", "a.json.gz"])
def test_more_formats(folder, name):
    assert read_table(write(folder / name)).fetchall() == ROWS
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot read"):
        read_table(name)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.parquet", "a.feather", "a.xlsx"])
def test_a_zip_holds_one_file_of_any_format(folder, name):
    with zipfile.ZipFile("sales.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write(folder / name), f"export/{name}")
        archive.writestr(f"__MACOSX/export/._{name}", "x")
    assert read_table("sales.zip").fetchall() == ROWS
    with zipfile.ZipFile("sales.zip", "a") as archive:
        archive.writestr("b.csv", CSV)
    with pytest.raises(InputError, match=f"holds several files .export/{name}, b.csv"):
        read_table("sales.zip")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.encode("cp1252"))))
    assert read_table("-", encoding="cp1252").fetchall() == ROWS
    with pytest.raises(InputError, match="standard input is empty"):
        read_table("-")
    monkeypatch.setattr("sys.stdin", io.StringIO("a,b\nb,a\n"))
    assert read_baskets("-").fetchall() == [(["a", "b"],), (["b", "a"],)]


def test_arff(folder):
    (folder / "a.arff").write_text(
        "% a comment\n@relation r\n@attribute 'the drink' {café, 'green tea', 1}\n@attribute cups numeric\n"
        "@attribute price real\n@data\ncafé,1,0.5\n'green tea',?,2\n?,3,?\n",
        encoding="utf-8",
    )
    table = read_table("a.arff")
    assert table.columns == ["the drink", "cups", "price"]
    assert table.fetchall() == [("café", 1, 0.5), ("green tea", None, 2.0), (None, 3, None)]


def test_sparse_arff(folder):
    header = "@relation r\n@attribute tea {0, 1}\n@attribute cups numeric\n@data\n"
    (folder / "a.arff").write_text(header + "{0 1}\n{1 2}\n")
    assert read_table("a.arff").fetchall() == [("1", 0), ("0", 2)]
    (folder / "a.arff").write_text(header + "7,1\n")
    with pytest.raises(InputError, match=r"cannot read a\.arff: .*line 5"):
        read_table("a.arff")


def test_the_public_arff_file(data):
    assert read_table(data / "files" / "contact-lens.arff").shape == (24, 5)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "feather"])
def test_only_folders_inside_the_glob_are_partitions(folder, suffix):
    write(folder / f"shop=01/day=2024-01-31/item=x/a[1].{suffix}")
    write(folder / f"shop=a%20b/day=__HIVE_DEFAULT_PARTITION__/item=x/a.{suffix}")
    table = read_table(folder / f"**/*.{suffix}")
    assert table.columns == ["id", "item", "shop", "day"]
    assert table.fetchall() == [
        *((*row, "01", datetime.date(2024, 1, 31)) for row in ROWS),
        *((*row, "a b", None) for row in ROWS),
    ]
    assert read_table(folder / f"shop=01/*/*/*.{suffix}").columns == ["id", "item", "day"]
    assert read_table(f"*/*/*/*.{suffix}", columns=["Shop"]).fetchall() == [("01",)] * 2 + [("a b",)] * 2


def test_a_parquet_folder(folder):
    write(folder / "sales.parquet/year=2024/part-0.parquet")
    write(folder / "sales.parquet/_temporary/part-1.parquet")
    (folder / "sales.parquet/_SUCCESS").touch()
    assert read_table("sales.parquet/").fetchall() == [(*row, 2024) for row in ROWS]
    (folder / "sales.parquet/_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        read_table("sales.parquet")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_ids_that_start_again_in_each_file(folder, suffix):
    write(folder / f"mon.{suffix}")
    write(folder / f"tue.{suffix}", pa.table({"id": [2, 3, 3], "item": ["a", "b", "c"]}))
    with pytest.warns(DataWarning, match="the rows of 1 basket come from more than one file.*filename"):
        warn_of_baskets_in_several_files(read_table(f"*.{suffix}"), ["id"])
    keyed = read_table(f"*.{suffix}", codes=["filename", "id"])
    warn_of_baskets_in_several_files(keyed, ["filename", "id"])
    assert keyed.filter("id = 2").fetchall() == [(2, "007", f"mon.{suffix}"), (2, "a", f"tue.{suffix}")]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_codes_hold_in_json(folder, mark):
    (folder / "a.json").write_text(
        mark + '[{"id": 12345678901234567890123, "item": 7, "v": 1.10, "day": "01-02-2024", "l": [7, "7"]},'
        '{"id": 12345678901234567890124, "item": "7", "v": 1.1, "day": "02-02-2024", "l": ["007"]}]',
        encoding="utf-8",
    )
    assert read_table("a.json", codes=["v", "day"]).fetchall() == [
        ("12345678901234567890123", "7", "1.10", "01-02-2024", ["7", "7"]),
        ("12345678901234567890124", "7", "1.1", "02-02-2024", ["007"]),
    ]
    assert read_table("a.json", columns=["v"]).fetchall() == [(1.1,), (1.1,)]


def test_whole_numbers_in_json_are_one_code_with_or_without_a_point(folder):
    (folder / "a.jsonl").write_text('{"id": 1.0}\n{"id": 1}\n{"id": null}\n')
    assert read_table("a.jsonl", codes=["id"]).select("id::varchar").fetchall() == [("1",), ("1",), (None,)]


def test_decimal_commas_typed_into_a_workbook():
    workbook([["id", "price"], [1, "2,5"], [2, 1.125]]).save("a.xlsx")
    assert read_table("a.xlsx", decimal=",").fetchall() == [(1, 2.5), (2, 1.125)]


def test_json_files_of_different_types_make_one_table(folder):
    (folder / "1.json").write_text('{"id": 1, "item": 7}')
    (folder / "2.json").write_text('{"item": "007", "id": 2}')
    assert read_table("*.json").fetchall() == [(1, "7"), (2, "007")]


def test_a_workbook_is_read_as_its_user_sees_it():
    book = workbook([["Sales"], ["id", "item", "price"], [1, 7, 2], [None, 12345, 2.5], [2, "tea", 3]])
    sheet = book.active
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A3:A4")
    sheet["B3"].number_format = sheet["B5"].number_format = "00000"
    sheet["B4"].number_format = '"A-"000\\-000'
    sheet["C3"].number_format = "0.00"
    hidden = book.create_sheet("Lists", 0)
    hidden.append(["secret"])
    hidden.sheet_state = "hidden"
    book.save("a.xlsx")
    with pytest.warns(DataWarning, match="line 2 is taken as the header"):
        assert read_table("a.xlsx").fetchall() == [(1, "00007", 2), (1, "A-012-345", 2.5), (2, "tea", 3)]
    assert read_table("a.xlsx", sheet="lists").columns == ["secret"]


def test_merged_cells_in_an_open_document_are_pointed_out():
    def row(*values, span=1):
        cell = (
            '<table:table-cell table:number-rows-spanned="{}" office:value-type="string"><text:p>{}</text:p>'
        )
        cells = "".join(cell.format(span, value) + "</table:table-cell>" for value in values)
        return f"<table:table-row>{cells}</table:table-row>"

    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        rows = row("id", "item") + row("a", "tea", span=2)
        archive.writestr("content.xml", f'<table:table table:name="Sales">{rows}</table:table>')
    with pytest.warns(DataWarning, match="has merged cells"):
        assert read_table("a.ods").fetchall() == [("a", "tea")]


def test_ids_that_a_spreadsheet_has_shortened_are_refused(folder):
    workbook([["id", "item"], [1234567890123456789, "a"], [123456789012345, "b"]]).save("a.xlsx")
    (folder / "a.csv").write_text("id,item\n1.23457E+18,a\n")
    for name in ("a.xlsx", "a.csv"):
        with pytest.raises(InputError, match="in id is a long number whose last digits"):
            read_table(name, codes=["id"])
        assert read_table(name).fetchall()[0][0] == pytest.approx(1.23457e18, rel=1e-5)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.json", "a.feather"])
def test_reading_keeps_within_the_memory_limit(folder, name):
    write(
        folder / name,
        duckdb.sql("select range as id, repeat('x', 100) as item from range(60000)").to_arrow_table(),
    )
    with duckdb.connect(config={"memory_limit": "16MB", "threads": 1}) as con:
        with pytest.raises(LimitError, match="memory_limit"):
            read_table(name, con=con)
        con.execute("set memory_limit = '64MB'")
        assert read_table(name, con=con).select("id").fetchall() == [(number,) for number in range(60000)]


def test_settings_and_names_of_the_users_change_nothing(folder):
    (folder / "a.csv").write_text(CSV + "3\n", encoding="utf-8")
    with duckdb.connect() as con:
        con.execute("""
            create table reject_errors as select 1; create macro trim(x) as '';
            create macro string_split(x, y) as [x]; set default_order = 'desc';
            set arrow_output_version = '1.4'; set produce_arrow_string_view = true;
        """)
        assert read_table(write(folder / "b.csv"), con=con).fetchall() == ROWS
        assert read_baskets("a.csv", con=con, skip=1).fetchall() == [
            (["1", "café"],),
            (["2", "007"],),
            (["3"],),
        ]
        with pytest.raises(InputError, match="line 4"):
            read_table("a.csv", con=con)
