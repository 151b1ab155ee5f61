"""`rulesql cascade`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rulesql.cli import options
from rulesql.cli.messages import note
from rulesql.cli.printing import print_relation
from rulesql.errors import InputError
from rulesql.options.checks import check_choice

if TYPE_CHECKING:
    import duckdb

_FEWEST_FOR_WILCOXON = 6
_FORMATS = ("summary", "markdown", "latex")
# On a narrow terminal these go first.
_SPARE = (
    "run", "n_common", "n_datasets", "trivial_folds", "significant_losses", "significant_wins", "wilcoxon_p",
    "worst_rank", "best_rank", "holm_p", "mean_balanced_error_alone", "rank", "losses", "wins",
)  # fmt: skip
_SPARE_OF_SEEDS = (
    "run", "n_seeds", "sd_balanced_error", "min_gain", "max_gain", "mean_balanced_error_alone", "min_rank",
    "max_rank", "times_harmed", "times_helped",
)  # fmt: skip


def cascade(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="The labelled files, or tables of --db.")
    ],
    target: Annotated[
        list[str], Option(metavar="COLUMN", help="The column of classes: one name, or one for each source.")
    ],
    db: Annotated[
        Path | None,
        Option(metavar="FILE", help="The DuckDB file that keeps every step. It is created if need be."),
    ] = None,
    run: Annotated[
        str, Option(metavar="NAME", help="The name that the results are stored under.")
    ] = "default",
    clusterers: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Among random, kmeans, lac, ssc, suse. Default: random,kmeans,ssc."),
    ] = None,
    learners: Annotated[
        list[str] | None, Option(metavar="NAMES", help="Among c45, boosted_c45, dlg, svm. Default: c45.")
    ] = None,
    enrichments: Annotated[
        list[str] | None, Option(metavar="NAMES", help="Among labels, centres, split. Default: labels.")
    ] = None,
    k: Annotated[
        list[str] | None,
        Option("--k", "-k", metavar="NUMBERS", help="Numbers of clusters, such as 2,4,8. Default: 2-10."),
    ] = None,
    labels: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Columns of labels to judge like a clusterer.")
    ] = None,
    labels_sql: Annotated[
        list[str] | None, Option(metavar="SQL", help="An expression of labels to judge, such as 'age > 40'.")
    ] = None,
    seed: Annotated[
        str,
        Option(
            metavar="NUMBERS",
            help="Fixes the folds and the clusterings. Several, such as 0-9, make a run each.",
        ),
    ] = "0",
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Columns that hold categories written as numbers.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Columns to leave out.")] = None,
    id: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A key column, stored so that labels join back to its rows."),
    ] = None,
    groups: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A column, such as the patient, whose rows stay in one half."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMNS", help="Features that look like row numbers or identifiers."),
    ] = None,
    equal_rows: Annotated[
        str, Option(metavar="HOW", help="Whether equal rows share a half: together, independent or auto.")
    ] = "auto",
    indices: Annotated[
        bool, Option("--indices", help="Show each gain beside the adjusted Rand index and the like.")
    ] = False,
    format: Annotated[
        str, Option(metavar="NAME", help="How to print the results: summary, markdown or latex.")
    ] = "summary",
    n_jobs: Annotated[int, Option(metavar="N", help="How many cores to use; -1 for all.")] = -1,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    skip: options.Skip = None,
    sheet: options.Sheet = None,
) -> None:
    """Judge clusterers by how much they help a classifier.

    Separate several names with commas. The same command resumes a run that was stopped, and with more
    sources or names it computes only what is new.
    """
    from rulesql import cascade as library
    from rulesql.cascade.reading import name_sources
    from rulesql.runtime.sqltext import literal
    from rulesql.sources import read_table
    from rulesql.sources.tables import find_table

    check_choice("--format", format, _FORMATS)
    named = name_sources(sources)
    if len(target) not in (1, len(named)):
        raise InputError(f"give --target once, or once for each of the {len(named)} sources")
    targets = dict(zip(named, target * len(named), strict=False))
    seeds = list(_numbers("--seed", [seed]))
    if len(seeds) > 1 and (indices or format != "summary"):
        raise InputError("--indices and --format describe one run, so give one --seed")
    label_columns = options.column_names(labels) or []
    contenders: dict[str, str | library.Column | library.Sql] = {
        name: name for name in options.column_names(clusterers) or ("random", "kmeans", "ssc")
    }
    contenders |= {name: library.Column(name) for name in label_columns}
    contenders |= {expression: library.Sql(expression) for expression in labels_sql or []}
    coded = options.column_names(categorical) or []

    with options.database(db, None, writes=True) as con:
        tables = {}
        for name, source in named.items():
            path = str(source)
            table = find_table(con, path) if db else None
            if table is None:
                codes = [targets[name], *coded, *label_columns, *filter(None, [id, groups])]
                table = read_table(
                    path,
                    con=con,
                    codes=codes,
                    encoding=encoding,
                    delimiter=delimiter,
                    decimal=decimal,
                    skip=skip,
                    sheet=sheet,
                )
            tables[name] = table
        summary = library.evaluate(
            con,
            tables,
            target=targets,
            run=run,
            clusterers=contenders,
            learners=options.column_names(learners) or "c45",
            enrichments=options.column_names(enrichments) or "labels",
            k=_numbers("--k", k or ["2-10"]),
            seed=seeds if len(seeds) != 1 else seeds[0],
            categorical=coded,
            exclude=options.column_names(exclude),
            id=id,
            groups=groups,
            keep=options.column_names(keep),
            equal_rows=equal_rows,  # type: ignore[arg-type]
            n_jobs=n_jobs,
        )
        runs = sorted({name for (name,) in summary.select("run").fetchall()})
        if not runs:
            raise InputError("no comparison could be made; the warning above gives the cause")
        _describe_datasets(con, runs[0])
        if len(runs) == 1:
            for paragraph in library.verdict(con, runs[0]):
                note(paragraph)
        if db:
            note(f"The results are stored in {db}, as {', '.join(map(repr, runs))}.")
        else:
            note("Nothing was stored; --db FILE keeps every step.")

        if len(runs) > 1:
            spread = con.table("cascade_seeds").filter(f"list_contains(runs, {literal(runs[0])})")
            spread = spread.select("* exclude (runs)").order("learner, enrichment, mean_balanced_error")
            print_relation(spread, decimals=4, spare=_SPARE_OF_SEEDS)
        elif indices:
            print_relation(library.indices(con, runs[0]), decimals=4, spare=["run"])
        elif format == "summary":
            print_relation(summary, decimals=4, spare=_SPARE)
        else:
            typeset = library.to_latex if format == "latex" else library.to_markdown
            print(typeset(con, runs[0]), end="")


def _describe_datasets(con: "duckdb.DuckDBPyConnection", run: str) -> None:
    from rulesql.cascade.results import rows_of

    sizes = rows_of(con, "cascade_datasets", run).select("dataset, n_rows, n_columns, n_classes").fetchall()
    for name, n_rows, n_columns, n_classes in sorted(sizes):
        note(f"{name}: {n_rows:,} rows, {n_columns:,} columns, {n_classes:,} classes.")
    if len(sizes) < _FEWEST_FOR_WILCOXON:
        note(f"With fewer than {_FEWEST_FOR_WILCOXON} data sets, wilcoxon_p cannot reach 0.05.")


def _numbers(option: str, texts: list[str]) -> Iterator[int]:
    for text in options.column_names(texts) or []:
        match = re.fullmatch(r"(\d+)(?:(?:-|\.\.)(\d+))?", text.strip())
        if not match:
            raise InputError(f"{option} takes numbers and ranges, such as 2-10 or 2,4,8; not {text!r}")
        yield from range(int(match[1]), int(match[2] or match[1]) + 1)
