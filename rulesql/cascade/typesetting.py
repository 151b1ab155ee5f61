"""A run's summary as a table for a paper, with its marks of significance."""

import re
from typing import NamedTuple

import duckdb

from rulesql.cascade import results, schema
from rulesql.cascade.database import Row
from rulesql.cascade.verdicts import LEVEL, by_arm, protocol_caution

_HEADINGS = ("Learner", "Enrichment", "Clusterer", "Error, %", "Gain", "Wins/losses", "p", "Holm p", "Rank")
_N_NAMES = 3  # the columns of text, before those of numbers
_LATEX_SPECIALS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the end of a row, it would open an optional argument
    "*": "{*}",
} | {special: f"\\{special}" for special in "&%$#_{}"}


class _Cell(NamedTuple):
    text: str
    n_stars: int = 0


def to_markdown(con: duckdb.DuckDBPyConnection, run: str | None = None) -> str:
    """Return a run's summary as a Markdown table, and a line that explains its marks.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.
    """
    blocks, legend = _table(con, run)
    alignments = ["---"] * _N_NAMES + ["---:"] * (len(_HEADINGS) - _N_NAMES)
    rows = [list(_HEADINGS), alignments]
    for block in blocks:
        rows += [[_markdown(cell.text + "*" * cell.n_stars) for cell in row] for row in block]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, "", _markdown(legend), ""])


def to_latex(con: duckdb.DuckDBPyConnection, run: str | None = None) -> str:
    """Return a run's summary as a LaTeX table (with booktabs), whose caption explains its marks.

    The arguments are those of `to_markdown`.
    """
    blocks, legend = _table(con, run)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(legend)}}}",
        rf"\begin{{tabular}}{{{'l' * _N_NAMES}{'r' * (len(_HEADINGS) - _N_NAMES)}}}",
        r"\toprule",
        _latex_row([_Cell(heading) for heading in _HEADINGS]),
    ]
    for block in blocks:
        lines += [r"\midrule", *map(_latex_row, block)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _table(con: duckdb.DuckDBPyConnection, run: str | None) -> tuple[list[list[list[_Cell]]], str]:
    """The rows of each learner and enrichment, and the legend."""
    run = schema.find_run(con, run)
    summary = results.comparison(con, [run], "cascade_summary", "rank, clusterer")
    blocks = []
    for (learner, enrichment), rows in by_arm(summary).items():
        alone = [learner, enrichment, "(alone)", _percent(rows[0]["mean_balanced_error_alone"])]
        alone += [""] * (len(_HEADINGS) - len(alone))
        blocks.append([[_Cell(text) for text in alone], *map(_cells, rows)])
    legend = (
        "Mean balanced error over the data sets, and the gain in points over the learner alone. "
        f"* Wilcoxon's p is below {LEVEL}; ** so is Holm's correction of it for the number of clusterers. "
        "In brackets, the ranks that the pairwise tests leave possible."
    )
    if any(summary["trivial_folds"].to_pylist()):
        legend += " (!) The clusterer found nothing in some folds."
    if caution := protocol_caution(con, run):
        legend += f" {caution}"
    return blocks, legend


def _cells(row: Row) -> list[_Cell]:
    gain = rank = ""
    if row["n_common"]:
        gain = f"{100 * (row['mean_balanced_error_alone'] - row['mean_balanced_error']):+.1f}"
        rank = str(row["rank"])
        if row["best_rank"] < row["worst_rank"]:
            rank += f" ({row['best_rank']} to {row['worst_rank']})"
    n_stars = sum(row[p] < LEVEL for p in ("wilcoxon_p", "holm_p"))
    return [
        _Cell(""),
        _Cell(""),
        _Cell(f"{row['clusterer']} (!)" if row["trivial_folds"] else row["clusterer"]),
        _Cell(_percent(row["mean_balanced_error"])),
        _Cell(gain, n_stars),
        _Cell(f"{row['wins']}/{row['losses']}"),
        _Cell(_p(row["wilcoxon_p"])),
        _Cell(_p(row["holm_p"])),
        _Cell(rank),
    ]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX_SPECIALS))


def _latex_row(cells: list[_Cell]) -> str:
    texts = []
    for column, cell in enumerate(cells):
        text = _latex(cell.text)
        if column >= _N_NAMES:
            text = text.replace("-", "$-$")
        if cell.n_stars:
            text += rf"\rlap{{$^{{{'*' * cell.n_stars}}}$}}"
        texts.append(text)
    return " & ".join(texts) + r" \\"
