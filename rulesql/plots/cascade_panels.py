"""What the plots of a cascade run share: a panel for each learner and enrichment."""

from typing import TYPE_CHECKING, TypeAlias

import duckdb

from rulesql.errors import InputError
from rulesql.plots.canvas import label

if TYPE_CHECKING:
    from rulesql.cascade.database import Row

Panels: TypeAlias = "dict[tuple[str, str], list[Row]]"

LEVEL = 0.05  # that of the views
NOTHING = "No clusterer has finished a data set in this run."


def panels_of(
    con: duckdb.DuckDBPyConnection,
    run: str | None,
    view: str,
    order: str,
    learner: str | None,
    enrichment: str | None,
) -> Panels:
    """The run's rows of a view, by learner and enrichment."""
    from rulesql.cascade import (
        results,
        schema,
        verdicts,
    )  # not for the plots of rules, as they need scikit-learn

    panels = verdicts.by_arm(results.comparison(con, [schema.find_run(con, run)], view, order))
    for at, (column, wanted) in enumerate({"learner": learner, "enrichment": enrichment}.items()):
        if wanted is None:
            continue
        names = sorted({arm[at] for arm in panels})
        if wanted not in names:
            raise InputError(f"the run has no results for the {column} {wanted!r}; it has {', '.join(names)}")
        panels = {arm: rows for arm, rows in panels.items() if arm[at] == wanted}
    return panels


def arm_text(arm: tuple[str, str]) -> str:
    return " with ".join(label(name, 28) for name in arm)
