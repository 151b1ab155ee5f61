"""`rulesql mine`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rulesql.cli import options
from rulesql.cli.messages import note, with_flags
from rulesql.cli.printing import print_relation
from rulesql.errors import InputError

if TYPE_CHECKING:
    import duckdb

_PAGES = (".html", ".htm")
# On a narrow terminal these go first: the scores that the default order rests on stay longest.
_SPARE = ("n", "n_b", "n_a", "inclusion", "ipee", "support")


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def mine(
    source: Annotated[
        str,
        Argument(metavar="SOURCE", help="A file, a quoted glob, - for standard input, or a table of --db."),
    ],
    basket: Annotated[
        list[str] | None, _option("COLUMNS", "The column that names a basket, or several that do together.")
    ] = None,
    item: Annotated[
        str | None, _option("COLUMN", "The column of items. Without --basket, a column of lists.")
    ] = None,
    lines: Annotated[bool, Option("--lines", help="The file has one basket a line, and no header.")] = False,
    columns: Annotated[
        list[str] | None, _option("COLUMNS", "The columns of a table with one basket a row, or '*' for all.")
    ] = None,
    bins: Annotated[int | None, _option("N", "Quantile ranges for a numeric column. Default: 4.")] = None,
    missing: Annotated[
        str | None, _option("HOW", "What an empty cell in --columns means: unknown (the default) or absent.")
    ] = None,
    by: Annotated[list[str] | None, _option("COLUMNS", "Mine each value of these columns apart.")] = None,
    min_count: Annotated[int | None, _option("N", "The fewest baskets that hold the whole rule.")] = None,
    min_support: Annotated[
        float | None, _option("SHARE", "The same as a share. With neither: 0.001, and 2 baskets.")
    ] = None,
    min_confidence: Annotated[float | None, _option("SHARE", "The lowest confidence. Default: 0.")] = None,
    max_len: Annotated[int | None, _option("N", "The most items in a rule. Default: 3.")] = None,
    max_consequent: Annotated[int | None, _option("N", "The most items in a consequent. Default: 1.")] = None,
    consequent_in: Annotated[
        list[str] | None, _option("ITEM", "Consequents hold only such items. Repeat for each.")
    ] = None,
    antecedent_in: Annotated[
        list[str] | None, _option("ITEM", "Antecedents hold only such items. Repeat for each.")
    ] = None,
    antecedent_has: Annotated[
        list[str] | None, _option("ITEM", "Antecedents hold every such item. Repeat for each.")
    ] = None,
    exclude: Annotated[list[str] | None, _option("ITEM", "No rule holds this item. Repeat for each.")] = None,
    hierarchy: Annotated[
        list[str] | None, _option("COLUMNS", "Columns of categories above --item, mined together with it.")
    ] = None,
    negate: Annotated[bool, Option("--negate", help="Also mine the absence of every item.")] = False,
    negate_item: Annotated[
        list[str] | None, _option("ITEM", "Also mine the absence of this item. Repeat for each.")
    ] = None,
    measures: Annotated[
        list[str] | None,
        _option("NAMES", "The scores. Default: support, confidence, lift, ipee, inclusion, ip3e."),
    ] = None,
    where: Annotated[
        str | None, _option("SQL", "A condition on counts and measures, such as 'ip3e >= 0.9'.")
    ] = None,
    order_by: Annotated[str | None, _option("MEASURE", "Rank by this measure, the best first.")] = None,
    top: Annotated[int | None, _option("N", "Keep the best N by --order-by, in each segment.")] = None,
    alpha: Annotated[
        float | None, _option("LEVEL", "Keep the rules that are significant at this level.")
    ] = None,
    correction: Annotated[
        str | None,
        _option("NAME", "For the many rules searched: holm (the default), bonferroni, bh or none."),
    ] = None,
    test: Annotated[
        str | None, _option("NAME", "The test behind --alpha: fisher (the default) or ipee.")
    ] = None,
    max_rules: Annotated[
        int | None, _option("N", "Stop with an error past this many. Default: 50,000,000.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the rules to a .csv, .parquet, .duckdb or .html file.",
        ),
    ] = None,
    table: options.Table = "rules",
    replace: options.Replace = False,
    show: options.Show = 20,
    db: options.Database = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    skip: options.Skip = None,
    sheet: options.Sheet = None,
) -> None:
    """Find the association rules in a file or a table.

    Name the shape of the data with --basket and --item, with --lines, or with --columns. Separate several
    columns or measures with commas.
    """
    import rulesql
    from rulesql import outputs, sources
    from rulesql.mining.miner import run
    from rulesql.sources.tables import find_table

    if lines and (basket or item or columns or by or hierarchy):
        raise InputError(
            "with --lines the file has no columns to name; leave out either --lines or the columns"
        )
    basket, columns, by, hierarchy, measures = map(
        options.column_names, (basket, columns, by, hierarchy, measures)
    )
    given: dict[str, Any] = {
        "basket": basket,
        "item": "items" if lines else item,
        "columns": "*" if columns == ["*"] else columns,
        "bins": bins,
        "missing": missing,
        "by": by,
        "min_count": min_count,
        "min_support": min_support,
        "min_confidence": min_confidence,
        "max_len": max_len,
        "max_consequent": max_consequent,
        "consequent_in": consequent_in,
        "antecedent_in": antecedent_in,
        "antecedent_has": antecedent_has,
        "exclude": exclude,
        "hierarchy": hierarchy,
        "negate": negate or negate_item,
        "measures": measures,
        "where": where,
        "order_by": order_by,
        "top": top,
        "alpha": alpha,
        "correction": correction,
        "test": test,
        "max_rules": max_rules,
    }
    given = {name: value for name, value in given.items() if value is not None}
    text: dict[str, Any] = {"encoding": encoding, "delimiter": delimiter, "skip": skip, "sheet": sheet}
    codes = [*(basket or []), *([item] if item else []), *(by or []), *(hierarchy or [])]
    source = "/dev/stdin" if source == "-" else source

    with options.database(db, output) as con:
        data = find_table(con, source) if db and not lines else None
        if lines:
            data = sources.read_baskets(source, con=con, **text)
        elif data is None:
            needed = codes if item else None
            data = sources.read_table(source, con=con, columns=needed, codes=codes, decimal=decimal, **text)
        if output:
            _check_output(data, output, table, replace)

        result = run(data, con=con, **given)
        for line in result.summary:
            note(line)
        found = len(result.rules)
        if not found:
            note(with_flags(result.advice))
        rules = result.rules if order_by else rulesql.best_first(result.rules)
        if output:
            if output.suffix.lower() in _PAGES:
                rulesql.report(result.rules, output, order_by=order_by, settings={"source": source, **given})
            else:
                outputs.save(rules, output, table=table, replace=replace)
            note(f"Wrote {found:,} rule{'s' * (found != 1)} to {output}.")
        # With --output, a pipe gets nothing, but a person still sees the best.
        on_terminal = sys.stdout.isatty()
        if (on_terminal and found) or not (on_terminal or output):
            print_relation(rules, show, decimals=3, spare=_SPARE, total=found)


def _check_output(data: "duckdb.DuckDBPyRelation", output: Path, table: str, replace: bool) -> None:
    """Refuse a destination now rather than after a long search."""
    from rulesql.outputs.atomic import writable_file
    from rulesql.outputs.save import check_destination

    if output.suffix.lower() in _PAGES:
        writable_file(output)
    else:
        check_destination(data, output, table=table, replace=replace)
