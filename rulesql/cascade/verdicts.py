"""Say in words what the tests of a run support, and no more."""

from collections import defaultdict
from collections.abc import Sequence

import duckdb
import pyarrow as pa

from rulesql.cascade import results, schema
from rulesql.cascade.database import Row
from rulesql.cascade.resuming import OLD_PROTOCOL
from rulesql.errors import counted

LEVEL = 0.05  # that of the views


def verdict(con: duckdb.DuckDBPyConnection, run: str | None = None) -> list[str]:
    """Return a short paragraph for each learner and enrichment: who helps, who harms, and who is ahead.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.
    """
    run = schema.find_run(con, run)
    summary = by_arm(results.comparison(con, [run], "cascade_summary", "rank, clusterer"))
    comparisons = by_arm(results.comparison(con, [run], "cascade_comparisons", "all"))
    paragraphs = []
    for (learner, enrichment), rows in summary.items():
        sentences = [f"{learner} with {enrichment}:"]
        if rows[0]["n_common"]:
            sentences.append(
                f"the mean balanced error is {rows[0]['mean_balanced_error_alone']:.1%} "
                f"for the learner alone, and at best {rows[0]['mean_balanced_error']:.1%}, "
                f"with {rows[0]['clusterer']}."
            )
        else:
            sentences.append("no data set was finished by every clusterer.")
        if _can_be_significant(rows):
            sentences += _over_the_datasets(rows)
        else:
            sentences += _on_each_dataset(comparisons[learner, enrichment])
        for row in rows:
            if row["trivial_folds"]:
                sentences.append(
                    f"{row['clusterer']} found nothing in {counted(row['trivial_folds'], 'fold')}."
                )
        paragraphs.append(" ".join(sentences))
    return paragraphs


def protocol_caution(con: duckdb.DuckDBPyConnection, run: str) -> str | None:
    """A sentence for whatever shows a run of the old protocol."""
    [settings] = results.rows_of(con, "cascade_runs", run).to_dicts()
    return None if settings.get("protocol") == schema.PROTOCOL else f"This run {OLD_PROTOCOL}."


def by_arm(rows: pa.Table) -> dict[tuple[str, str], list[Row]]:
    """The rows of a view, in their order, by learner and enrichment."""
    arms = defaultdict(list)
    for row in rows.to_pylist():
        arms[row["learner"], row["enrichment"]].append(row)
    return dict(sorted(arms.items()))


def _can_be_significant(rows: Sequence[Row]) -> bool:
    """Whether a win on every data set would pass Wilcoxon's test, after Holm's correction."""
    least_p = 2 * 0.5 ** max(row["n_datasets"] for row in rows)
    return len(rows) * least_p < LEVEL


def _over_the_datasets(rows: Sequence[Row]) -> list[str]:
    helping = [row["clusterer"] for row in rows if row["verdict"] == "helps"]
    harming = [row["clusterer"] for row in rows if row["verdict"] == "harms"]
    sentences = [f"Shown to help: {', '.join(helping)}." if helping else "No clusterer is shown to help."]
    if harming:
        sentences.append(f"Shown to harm: {', '.join(harming)}.")
    leading = [row["clusterer"] for row in rows if row["best_rank"] == 1]
    if len(leading) > 1:
        sentences.append(f"The data cannot tell which is best of {', '.join(leading)}.")
    elif leading and len(rows) > 1:
        sentences.append(f"Only {leading[0]} can be the best.")
    return sentences


def _on_each_dataset(comparisons: Sequence[Row]) -> list[str]:
    """The F tests that pass Holm's correction for all of them."""
    passed = []
    for at, row in enumerate(sorted(comparisons, key=lambda row: row["p_value"])):
        if row["p_value"] * (len(comparisons) - at) >= LEVEL:
            break
        passed.append(row)
    helping = [f"{row['clusterer']} on {row['dataset']}" for row in passed if row["gain"] > 0]
    harming = [f"{row['clusterer']} on {row['dataset']}" for row in passed if row["gain"] < 0]
    sentences = [f"Shown to help: {', '.join(helping)}." if helping else "No clusterer is shown to help."]
    if harming:
        sentences.append(f"Shown to harm: {', '.join(harming)}.")
    sentences.append("There are too few data sets to conclude anything beyond them.")
    return sentences
