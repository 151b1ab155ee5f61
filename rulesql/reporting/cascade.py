"""The page of a cascade run."""

import duckdb

from rulesql import plots
from rulesql.cascade.schema import find_run
from rulesql.reporting.page import Column, Page, Section, column, picture
from rulesql.runtime.sqltext import literal

_FEWEST_FOR_WILCOXON = 6
_ARM = "learner, enrichment"
_RECORD = "wins, losses, significant_wins, significant_losses, wilcoxon_p"
_GLOSSARY = {
    "balanced_error": "The mean of the error rates of the classes, over five two-fold splits. "
    "Lower is better. “Alone” is the learner without any clusterer.",
    "gain": "The balanced error alone, less that with the clusterer. Above 0, the clusterer helped.",
    "p_value": "The chance of so large a difference on this data set if the clusterer changed nothing, "
    "by the combined 5x2cv F test.",
    "wins, losses": "The data sets on which the clusterer lowered the balanced error, or raised it.",
    "significant wins, losses": "Those of them with a p_value below 0.05.",
    "wilcoxon_p": "The chance of so one-sided a record over all the data sets if neither side were better, "
    "by Wilcoxon's signed-rank test.",
    "rank": "The place by mean balanced error, over the data sets that every clusterer finished.",
    "enrichment": "What the learner gets from a clustering: its labels, its centres too, "
    "or a split into one learner per cluster.",
    "random": "Labels drawn by chance: the control that a useful clusterer must beat.",
}


def cascade_page(con: duckdb.DuckDBPyConnection, run: str | None) -> Page:
    """The four comparisons of a run, as plots and as tables."""
    run = find_run(con, run)

    def rows(table: str) -> duckdb.DuckDBPyRelation:
        return con.table(table).filter(f"run = {literal(run)}")

    ranking = rows("cascade_summary").order(f"{_ARM}, rank, clusterer")
    comparisons = rows("cascade_comparisons").order(f"{_ARM}, dataset, clusterer")
    pairwise = rows("cascade_pairwise").order(f"{_ARM}, clusterer, rival")
    datasets = rows("cascade_datasets").order("dataset")
    failures = rows("cascade_failures").aggregate(f"dataset, {_ARM}, clusterer, message, count(*) as folds")
    sections = [
        Section(
            "Ranking",
            "A clusterer is good if what it finds lowers a classifier's error.",
            picture(plots.cascade_ranking(con, run)),
            _table(ranking, f"{_ARM}, rank, clusterer, mean_balanced_error, {_RECORD}"),
        ),
        Section(
            "Each data set",
            "A bar to the right is a gain. Only a dark bar is larger than chance would explain.",
            picture(plots.cascade_gains(con, run)),
            _table(
                comparisons,
                f"{_ARM}, dataset, clusterer, balanced_error_alone, balanced_error, gain, p_value",
            ),
        ),
        Section(
            "Clusterer against clusterer", columns=_table(pairwise, f"{_ARM}, clusterer, rival, {_RECORD}")
        ),
        Section("The data", columns=_table(datasets, "dataset, target, n_rows, n_columns, n_classes")),
        Section("Failures", columns=_table(failures.order("1, 2, 3, 4, 5"), "*")),
    ]

    started = "strftime(started_at, '%Y-%m-%d %H:%M UTC') as started"
    versions = "rulesql_version, sklearn_version"
    [settings] = rows("cascade_runs").select(f"run, status, {started}, seed, k, {versions}").to_dicts()
    estimators = rows("cascade_estimators").order("role, name").select("role, name, definition").fetchall()
    settings |= {f"{role} {name}": definition for role, name, definition in estimators}
    roles = [role for role, _, _ in estimators]
    facts = {
        "data set{s}": len(datasets),
        "clusterer{s}": roles.count("clusterer"),
        "learner{s}": roles.count("learner"),
    }
    cautions = {
        f"With fewer than {_FEWEST_FOR_WILCOXON} data sets, wilcoxon_p cannot reach 0.05.": (
            len(datasets) < _FEWEST_FOR_WILCOXON
        ),
        "This run has not finished. Repeat its call to resume it.": settings["status"] == "running",
        "Some estimators failed, and their comparisons are missing. See Failures.": len(failures) > 0,
    }
    return Page(
        f"Cascade evaluation: {run}",
        facts,
        [section for section in sections if section.image or section.columns],
        _GLOSSARY,
        settings,
        [caution for caution, applies in cautions.items() if applies],
    )


def _table(relation: duckdb.DuckDBPyRelation, columns: str) -> list[Column]:
    table = relation.select(columns).to_arrow_table()
    return [column(name, values, _pattern(name)) for name, values in table.to_pydict().items() if values]


def _pattern(name: str) -> str | None:
    if name in ("p_value", "wilcoxon_p"):
        return ".2g"
    return "+.2%" if name == "gain" else ".2%" if "error" in name else None
