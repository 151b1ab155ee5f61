"""The page of a cascade run."""

import duckdb
import pyarrow as pa

from rulesql import plots
from rulesql.cascade.results import comparison, rows_of
from rulesql.cascade.schema import find_run
from rulesql.cascade.verdicts import protocol_caution, verdict
from rulesql.reporting.page import Column, Page, Section, column, picture
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.typed import fetch

_FEWEST_FOR_WILCOXON = 6
_ARM = "learner, enrichment"
_RECORD = "wins, losses, significant_wins, significant_losses, wilcoxon_p, holm_p"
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
    "holm_p": "wilcoxon_p, corrected for the number of comparisons by Holm's method. "
    "The verdict asks for less than 0.05.",
    "rank": "The place by mean balanced error, over the data sets that every clusterer finished.",
    "possible_places": "The places left possible by the clusterers shown to be better or worse.",
    "enrichment": "What the learner gets from a clustering: its labels, its centres too, "
    "or a split into one learner per cluster.",
    "random": "Labels drawn by chance: the control that a useful clusterer must beat.",
}


def cascade_page(con: duckdb.DuckDBPyConnection, run: str | None) -> Page:
    """The verdict of a run, and its comparisons as plots and as tables."""
    run = find_run(con, run)
    datasets = fetch(rows_of(con, "cascade_datasets", run)).sort_by("dataset")
    failures = fetch(rows_of(con, "cascade_failures", run))
    estimators = sorted(rows_of(con, "cascade_estimators", run).select("role, name, definition").fetchall())
    [stored] = rows_of(con, "cascade_runs", run).to_dicts()

    by_message = plain_connection().from_arrow(failures)
    by_message = by_message.aggregate(f"dataset, {_ARM}, clusterer, message, count(*) as folds").order("all")
    sections = [
        *_verdicts(con, run),
        *_comparisons(con, run),
        Section("The data", columns=_table(datasets, "dataset, target, n_rows, n_columns, n_classes")),
        Section("Failures", columns=_table(by_message.to_arrow_table(), ", ".join(by_message.columns))),
    ]

    settings = {
        name: stored[name] for name in ("run", "status", "seed", "k", "rulesql_version", "sklearn_version")
    }
    settings["started"] = stored["started_at"] and f"{stored['started_at']:%Y-%m-%d %H:%M} UTC"
    settings |= {f"{role} {name}": definition for role, name, definition in estimators}
    roles = [role for role, _, _ in estimators]
    facts = {
        "data set{s}": len(datasets),
        "clusterer{s}": roles.count("clusterer"),
        "learner{s}": roles.count("learner"),
    }
    cautions = []
    if len(datasets) < _FEWEST_FOR_WILCOXON:
        cautions.append(f"With fewer than {_FEWEST_FOR_WILCOXON} data sets, wilcoxon_p cannot reach 0.05.")
    if stored["status"] == "running":
        cautions.append("This run has not finished. Repeat its call to resume it.")
    if len(failures):
        cautions.append("Some estimators failed, and their comparisons are missing. See Failures.")
    if caution := protocol_caution(con, run):
        cautions.append(caution)
    return Page(
        title=f"Cascade evaluation: {run}",
        facts=facts,
        sections=[section for section in sections if section.note or section.columns],
        glossary=_GLOSSARY,
        settings=settings,
        cautions=cautions,
    )


def _verdicts(con: duckdb.DuckDBPyConnection, run: str) -> list[Section]:
    paragraphs = verdict(con, run)
    if len(paragraphs) <= 1:
        return [Section("Verdict", paragraph) for paragraph in paragraphs]
    return [Section("Verdict", columns=[column("For each learner and enrichment", paragraphs)])]


def _comparisons(con: duckdb.DuckDBPyConnection, run: str) -> list[Section]:
    ranking = comparison(con, [run], "cascade_summary", f"{_ARM}, rank, clusterer")
    gains = comparison(con, [run], "cascade_comparisons", f"{_ARM}, dataset, clusterer")
    pairs = comparison(con, [run], "cascade_pairwise", f"{_ARM}, clusterer, rival")
    spans = [
        f"{row['best_rank']} to {row['worst_rank']}" if row["rank"] else None for row in ranking.to_pylist()
    ]
    ranking = ranking.append_column("possible_places", pa.array(spans, pa.string()))
    errors = "mean_balanced_error_alone, mean_balanced_error"
    pair_columns = _table(pairs, f"{_ARM}, clusterer, rival, {_RECORD}")
    sections = [
        Section(
            "Ranking",
            "A clusterer is good if what it finds lowers a classifier's error.",
            image=picture(plots.cascade_ranking(con, run)),
            columns=_table(
                ranking, f"{_ARM}, rank, clusterer, {errors}, verdict, {_RECORD}, possible_places"
            ),
        ),
        Section(
            "Each data set",
            "A bar to the right is a gain. Only a dark bar is larger than chance would explain.",
            image=picture(plots.cascade_gains(con, run)),
            columns=_table(
                gains, f"{_ARM}, dataset, clusterer, balanced_error_alone, balanced_error, gain, p_value"
            ),
        ),
    ]
    if len(set(pairs["clusterer"].to_pylist())) <= 2:  # one pair needs no diagram
        sections.append(Section("Clusterer against clusterer", columns=pair_columns))
    else:
        sections.append(
            Section(
                "Clusterer against clusterer",
                "A bar joins the clusterers whose mean ranks the data cannot tell apart.",
                image=picture(plots.cascade_critical_difference(con, run)),
                columns=pair_columns,
            )
        )
    return sections


def _table(rows: pa.Table, names: str) -> list[Column]:
    if not len(rows):
        return []
    return [column(name, rows[name].to_pylist(), _pattern(name)) for name in names.split(", ")]


def _pattern(name: str) -> str | None:
    if name in ("p_value", "wilcoxon_p", "holm_p"):
        return ".2g"
    if name == "gain":
        return "+.2%"
    return ".2%" if "error" in name else None
