"""Cascade evaluation: judge clusterers by how much they lower a classifier's error."""

from rulesql.cascade.drop import drop, upgrade
from rulesql.cascade.evaluation import evaluate
from rulesql.cascade.explaining import explain
from rulesql.cascade.indices import indices
from rulesql.cascade.outside import Column, Labels, Sql
from rulesql.cascade.results import dataset, summary
from rulesql.cascade.typesetting import to_latex, to_markdown
from rulesql.cascade.verdicts import verdict

__all__ = [
    "Column",
    "Labels",
    "Sql",
    "dataset",
    "drop",
    "evaluate",
    "explain",
    "indices",
    "summary",
    "to_latex",
    "to_markdown",
    "upgrade",
    "verdict",
]
