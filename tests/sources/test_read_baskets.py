import csv
import random

import openpyxl
import pytest

from rulesql import DataWarning, InputError
from rulesql.sources import read_baskets

pytestmark = pytest.mark.filterwarnings("error::rulesql.DataWarning")

BASKETS = [["whole milk"], ["NA", "a,b", '12" pan'], ["007", "7"]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "baskets.csv").write_bytes(content.encode(options.get("encoding", "utf-8")))
        baskets = read_baskets(tmp_path / "baskets.csv", **options)
        assert baskets.columns == ["items"]
        return [items for (items,) in baskets.fetchall()]

    return read


@pytest.mark.parametrize(
    "content",
    [
        'whole milk\nNA,"a,b",12" pan\n007,7\n',
        '\ufeffwhole milk,,\r\nNA,"a,b","12"" pan"\r\n,,\r\n007,7,\r\n',
        '\nwhole milk \r\n\n  \nNA,  "a,b" , 12" pan\n007, ,"", 7',
        'sep=;\r\nwhole milk\r\nNA;a,b;12" pan\r\n007;7\r\n',
        'whole milk\rNA;a,b;12" pan\r007;7\r',
        'whole milk\nNA\t"a,b"\t12" pan\n007\t7\n',
    ],
)
def test_forms_of_the_same_baskets(read, content):
    assert read(content) == BASKETS


def test_numbers_between_spaces_are_integer_items(read):
    assert read("1 2 30 \n4\n") == [[1, 2, 30], [4]]
    assert read("1.10,1.1\n") == [["1.10", "1.1"]]


def test_two_spellings_of_an_item_stay_apart_with_a_warning(read):
    with pytest.warns(DataWarning, match="'milk' and 'Milk' in the items"):
        assert read("tea,milk\ntea,Milk\n") == [["tea", "milk"], ["tea", "Milk"]]


def test_options(read):
    assert read('Items\né "b c"\n', skip=1, delimiter="space", encoding="cp1252") == [["é", "b c"]]


def test_an_empty_file_has_no_baskets(read):
    assert read("") == []


def test_an_open_quote_is_refused(read):
    with pytest.raises(InputError, match="quote"):
        read('a,"b\nc,d\n')


def test_a_heading_is_pointed_out(read):
    with pytest.warns(DataWarning, match="--skip"):
        assert len(read("Item 1,Item 2\n" + "a,b\n" * 20)) == 21


def test_a_title_is_pointed_out_above_few_lines_too(read):
    with pytest.warns(DataWarning, match="--skip"):
        read("Baskets of May\n\ntea,jam\ntea,figs\n")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for basket in BASKETS:
        book.active.append(basket)
    book.save(tmp_path / "baskets.xlsx")
    assert read_baskets(tmp_path / "baskets.xlsx").fetchall() == [(basket,) for basket in BASKETS]


@pytest.mark.parametrize("seed", range(20))
def test_what_the_csv_module_writes_is_read_back(tmp_path, seed):
    rng = random.Random(seed)
    items = [f"<{''.join(rng.choices(['a', 'é', ',', ';', chr(34), ' ', '#', '|'], k=3))}>" for _ in range(9)]
    baskets = [rng.sample(items, rng.randint(1, 6)) for _ in range(50)]
    delimiter = rng.choice(",;\t|")
    with open(tmp_path / "b.csv", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(baskets)
    assert read_baskets(tmp_path / "b.csv", delimiter=delimiter).fetchall() == [
        (basket,) for basket in baskets
    ]


@pytest.mark.parametrize("name", ["groceries.csv", "Market_Basket_Optimisation.csv"])
def test_the_public_files_agree_with_the_csv_module(data, name):
    with (data / "files" / name).open(newline="") as stream:
        expected = [([item.strip() for item in row if item],) for row in csv.reader(stream)]
    assert read_baskets(data / "files" / name).fetchall() == expected


@pytest.mark.parametrize(
    "content",
    [
        "1,3,4\n2,3,4\n3,4\n4,1\n5\n",
        '"a,1";3;4\n\n"b";"3";"4"\nc;4;\n;;\nd;1\ne;;\n',
        "1 3 4\n 2  3 4\n3 4\n4 1\n5",
    ],
)
def test_an_id_at_the_start_of_each_line(read, content):
    assert read(content, skip_columns=1) == [[3, 4], [3, 4], [4], [1], []]


@pytest.mark.parametrize("first", ["{}", "T{}x"])
def test_ids_are_never_items_in_silence(read, first):
    content = "".join(f"{first.format(number)},{number % 3},{number % 2 + 3}\n" for number in range(1, 21))
    with pytest.raises(InputError, match="--skip-columns"):
        read(content)
    assert {len(basket) for basket in read(content, skip_columns=0)} == {3}


def test_words_between_spaces_are_never_one_item_in_silence(read):
    content = "tea jam\njam figs tea\ntea\ntea jam\n"
    with pytest.raises(InputError, match=r"--delimiter.*'space'"):
        read(content)
    assert read(content, delimiter="space")[:2] == [["tea", "jam"], ["jam", "figs", "tea"]]
    assert read(content, delimiter=",")[0] == ["tea jam"]
    assert read("whole milk\nbrown bread\nwhole milk\n")[1] == ["brown bread"]


def test_the_public_files_with_ids_and_with_words(data):
    with pytest.raises(InputError, match="--skip-columns"):
        read_baskets(data / "files" / "ItemList.csv")
    with pytest.warns(DataWarning, match="line 1 has no id"):
        baskets = read_baskets(data / "files" / "ItemList.csv", skip_columns=1)
    assert (len(baskets), len(baskets.select("unnest(items)").distinct())) == (14963, 167)
    with pytest.raises(InputError, match="--delimiter"):
        read_baskets(data / "files" / "MBA.txt")
    expected = [(line.split(),) for line in (data / "files" / "MBA.txt").read_text().splitlines()]
    assert read_baskets(data / "files" / "MBA.txt", delimiter="space").fetchall() == expected
