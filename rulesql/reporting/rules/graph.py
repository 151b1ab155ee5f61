"""The implicative graph of a segment, as shapes for templates/graph.html. Lengths are in pixels."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.implicative.edges import choose_arrows
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT
from rulesql.reporting.rules.items import NamedItem
from rulesql.reporting.rules.ranked import Ranked
from rulesql.ruletable.short_names import short_names
from rulesql.ruletable.table import RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection

_MOST_GRAPHS = 5  # each takes a twentieth of a second to lay out
_MOST_ITEMS = 40
_BEST_ARROWS = 36
_FEWEST_ARROWS = 3
_LEAST_EVIDENCE = 2
_PAIRS_LOOKED_AT = 5000

_PIXELS_PER_INCH = 96
_BOX_HEIGHT = 26
_PADDING = 16
_NAME_WIDTH = 30  # characters
_HEAD = 0.07  # inches


class Box(NamedTuple):
    item: NamedItem
    label: str
    x: int
    y: int
    width: int
    height: int


class Graph(NamedTuple):
    """Boxes, and an SVG path for each arrow."""

    width: int
    height: int
    boxes: list[Box]
    arrows: list[str]
    is_downward: bool


class _Pair(NamedTuple):
    row: int
    source: int
    target: int


def draw_graphs(rules: Ranked, items: list[NamedItem]) -> dict[int, Graph]:
    """A graph for each of the largest segments that has enough rules between two items."""
    is_candidate = (rules.lengths == 2) & (rules.evidence >= _LEAST_EVIDENCE)
    candidates = rules.order[is_candidate[rules.order]]
    graphs = {}
    for segment in rules.segments.largest_first[:_MOST_GRAPHS]:
        rows = candidates[rules.segments.codes[candidates] == segment]
        rows = rows[np.argsort(-rules.evidence[rows], kind="stable")[:_PAIRS_LOOKED_AT]]
        edges = _edges(rules, _pairs(rules, rows, items))
        if len(edges) >= _FEWEST_ARROWS:
            graphs[segment] = _drawn(edges, items)
    return graphs


def _pairs(rules: Ranked, rows: np.ndarray, items: list[NamedItem]) -> list[_Pair]:
    """The rules among the items of the first rules of `rows`."""
    coded = rules.coded
    sources = coded.antecedents[coded.offsets[ANTECEDENT, rows]].tolist()
    targets = coded.consequents[coded.offsets[CONSEQUENT, rows]].tolist()
    pairs = [_Pair(*pair) for pair in zip(rows.tolist(), sources, targets, strict=True)]
    # Among negations, the rules between items that are present say it more simply.
    plain = [pair for pair in pairs if items[pair.source].is_present and items[pair.target].is_present]
    chosen: set[int] = set()
    kept = []
    for pair in plain or pairs:
        if len(chosen | {pair.source, pair.target}) <= _MOST_ITEMS:
            chosen |= {pair.source, pair.target}
            kept.append(pair)
    return kept


def _edges(rules: Ranked, pairs: list[_Pair]) -> list[tuple[int, int]]:
    """Reduce first, and then cut to the best arrows, and the best of each item that those leave out."""
    if not pairs:
        return []
    rows, sources, targets = np.transpose(pairs)
    columns = {"antecedent": sources, "consequent": targets, "evidence": rules.evidence[rows]}
    table = pa.table({name: arrow.from_numpy(values) for name, values in columns.items()})
    scored = RuleTable(plain_connection().from_arrow(table), by=[])
    edges: list[tuple[int, int]] = []
    drawn: set[int] = set()
    for rule in choose_arrows(scored, "evidence", threshold=None, top=None).rules.to_pylist():
        edge = (rule["antecedent"][0], rule["consequent"][0])
        if len(edges) < _BEST_ARROWS or not drawn.issuperset(edge):
            edges.append(edge)
            drawn.update(edge)
    return edges


def _drawn(edges: list[tuple[int, int]], items: list[NamedItem]) -> Graph:
    from rulesql.implicative.layout import lay_out  # it loads SciPy

    codes = list(dict.fromkeys(code for edge in edges for code in edge))
    labels = short_names((items[code].name for code in codes), _NAME_WIDTH)
    sizes = [(_text_width(labels[items[code].name]) + _PADDING, _BOX_HEIGHT) for code in codes]
    node_edges = [(codes.index(source), codes.index(target)) for source, target in edges]
    layout = lay_out(node_edges, np.array(sizes) / _PIXELS_PER_INCH)

    def in_pixels(points: np.ndarray) -> list[Any]:
        return np.rint(layout.on_page(points) * _PIXELS_PER_INCH).astype(int).tolist()

    boxes = []
    for node, code in enumerate(codes):
        corner = layout.centres[node] - layout.boxes[node] / 2
        item = items[code]
        boxes.append(Box(item, labels[item.name], *in_pixels(corner), *in_pixels(layout.boxes[node])))
    arrows = []
    for edge in node_edges:
        start, *rest = (f"{x},{y}" for x, y in in_pixels(layout.curve(edge, short_by=_HEAD)))
        arrows.append(f"M{start} C{' '.join(rest)}")
    width, height = in_pixels(layout.size)
    return Graph(width, height, boxes, arrows, layout.is_downward)


def _text_width(text: str) -> float:
    """A little more than a text takes at 13 pixels in the common sans-serif fonts."""
    width = 0.0
    for character in text:
        if unicodedata.east_asian_width(character) in ("W", "F") or character in "…mwMW":
            width += 13
        elif character.isupper() or character.isdigit():
            width += 9
        else:
            width += 7
    return width
