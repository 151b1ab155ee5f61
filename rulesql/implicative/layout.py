"""Lay out a directed acyclic graph in layers, from left to right or from the top down.

These are the steps of Sugiyama's method. `layers` gives each node a layer and orders the layers; this module
straightens the edges and packs the connected parts. Lengths are in inches. A point is (along the flow,
across it) until `Layout.on_page` turns it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from rulesql.implicative.layers import Edge, Layers, is_waypoint, make_layers

ALONG, ACROSS = range(2)  # the coordinates of a point
START, STOP = range(2)  # the ends of a stretch

_RIGHTWARD_GAP = 0.6  # between layers
_DOWNWARD_GAP = 0.34
_WIDEST_GAP = 2.0
_STEEPEST_SLOPE = 4  # a gap widens for its steepest edge, which would merge with the others
_BOX_GAP = 0.14
_PART_GAP = 0.3
_WAYPOINT_ROOM = 0.09
_PORT_ROOM = 0.07  # for each edge that meets a side of a box
_PAGE = 11.0
_STRAIGHTENING_SWEEPS = 30


class Layout(NamedTuple):
    """Where everything goes.

    Attributes:
        centres: The centre of each node.
        boxes: Shape (nodes, 2). The size of each node.
        routes: For each edge, shape (layers, 2, 2): the two ends of its straight stretch in each layer.
        size: The size of the whole.
    """

    centres: dict[int, np.ndarray]
    boxes: np.ndarray
    routes: dict[Edge, np.ndarray]
    size: np.ndarray
    is_downward: bool

    def on_page(self, points: np.ndarray) -> np.ndarray:
        """Points or sizes as (x, y), with y growing downward."""
        return points[..., ::-1] if self.is_downward else points

    def curve(self, edge: Edge, short_by: float) -> np.ndarray:
        """An edge as cubic Bézier curves: its first point, and then three points for each curve.

        S-curves join the straight stretches. It stops `short_by` before its target, to leave room for a head.
        """
        route = self.routes[edge].copy()
        route[-1, :, ALONG] -= short_by
        points = [route[0, START]]
        for start, stop in route:
            if len(points) > 1:
                last = points[-1]
                middle = (last[ALONG] + start[ALONG]) / 2
                points += [(middle, last[ACROSS]), (middle, start[ACROSS]), start]
            if not np.array_equal(start, stop) or len(points) == 1:
                points += [start, stop, stop]
        return np.array(points)


def lay_out(edges: Sequence[Edge], boxes: np.ndarray) -> Layout:
    """Place the nodes, given the least width and height of each. A deep graph flows downward."""
    links = sparse.coo_array((np.ones(len(edges)), np.transpose(edges)), shape=(len(boxes), len(boxes)))
    n_parts, part_of = sparse.csgraph.connected_components(links, directed=False)
    parts = []
    for part in range(n_parts):
        parts.append(make_layers([(source, target) for source, target in edges if part_of[source] == part]))
    rightward = _packed(parts, _with_room_for_ports(boxes, edges), is_downward=False)
    if max(rightward.size) <= _PAGE:
        return rightward
    downward = _packed(parts, _with_room_for_ports(boxes[:, ::-1], edges), is_downward=True)
    return rightward if max(rightward.size) <= max(downward.size) else downward


def _with_room_for_ports(boxes: np.ndarray, edges: Sequence[Edge]) -> np.ndarray:
    boxes = boxes.copy()
    leaving = Counter(source for source, _ in edges)
    arriving = Counter(target for _, target in edges)
    for node in range(len(boxes)):
        n_ports = max(leaving[node], arriving[node])
        boxes[node, ACROSS] = max(boxes[node, ACROSS], _PORT_ROOM * (n_ports + 1))
    return boxes


def _packed(parts: list[Layers], boxes: np.ndarray, is_downward: bool) -> Layout:
    """Fill lanes with the parts, the broadest first."""
    placed = [_placed(part, boxes, is_downward) for part in parts]
    placed.sort(key=lambda part: (-round(part.size[ACROSS], 1), -len(part.centres)))
    lane_length = max(part.size[ALONG] for part in placed)
    if not is_downward:
        lane_length = max(lane_length, _PAGE)

    centres = {}
    routes = {}
    size = np.zeros(2)
    corner = np.zeros(2)
    for part in placed:
        if corner[ALONG] + part.size[ALONG] > lane_length:
            corner = np.array([0, size[ACROSS] + _PART_GAP])
        centres.update({node: centre + corner for node, centre in part.centres.items()})
        routes.update({edge: route + corner for edge, route in part.routes.items()})
        size = np.maximum(size, corner + part.size)
        corner[ALONG] += part.size[ALONG] + _PART_GAP
    layout = Layout(centres, boxes, routes, size, is_downward)
    _attach_routes_in_place(layout)
    return layout


def _placed(part: Layers, boxes: np.ndarray, is_downward: bool) -> Layout:
    """Lay out one connected part. Its routes run through its boxes."""
    across, breadth = _positions_across(part, boxes)
    least_gap = _DOWNWARD_GAP if is_downward else _RIGHTWARD_GAP
    stretches = {}
    start = 0.0
    for layer in part.layers:
        stop = start + max(boxes[node, ALONG] for node in layer if not is_waypoint(node))
        shifts = [0.0]
        for node in layer:
            stretches[node] = np.array([(start, across[node]), (stop, across[node])])
            shifts += [abs(across[node] - across[later]) for later in part.after[node]]
        start = stop + np.clip(max(shifts) / _STEEPEST_SLOPE, least_gap, _WIDEST_GAP)
    centres = {node: stretch.mean(axis=0) for node, stretch in stretches.items() if not is_waypoint(node)}
    routes = {edge: np.array([stretches[node] for node in chain]) for edge, chain in part.chains.items()}
    return Layout(centres, boxes, routes, np.array([stop, breadth]), is_downward)


def _positions_across(part: Layers, boxes: np.ndarray) -> tuple[dict[int, float], float]:
    """Line each node up with its neighbours as nearly as order and spacing allow, and give the breadth."""
    room: dict[int, float] = {}
    packed = []  # the positions in each layer if no space is left over
    for layer in part.layers:
        rooms = [_WAYPOINT_ROOM if is_waypoint(node) else boxes[node, ACROSS] + _BOX_GAP for node in layer]
        room.update(zip(layer, rooms, strict=True))
        packed.append(np.cumsum(rooms) - np.array(rooms) / 2)

    across = dict.fromkeys(room, 0.0)
    turns = list(zip(part.layers, packed, strict=True))
    for _ in range(_STRAIGHTENING_SWEEPS):
        for layer, tight in turns:
            neighbours = [part.before[node] + part.after[node] for node in layer]
            wanted = np.array([sum(across[other] for other in near) / len(near) for near in neighbours])
            # The space left before each node can only grow along a layer.
            slack = optimize.isotonic_regression(wanted - tight, weights=list(map(len, neighbours))).x
            across.update(zip(layer, (tight + slack).tolist(), strict=True))
        turns.reverse()
    first = min(across[node] - room[node] / 2 for node in room)
    last = max(across[node] + room[node] / 2 for node in room)
    return {node: position - first for node, position in across.items()}, last - first


def _attach_routes_in_place(layout: Layout) -> None:
    """Cut each route at its boxes. Edges that share a side of a box fan out along it."""
    leaving = defaultdict(list)
    arriving = defaultdict(list)
    for (source, target), route in layout.routes.items():
        leaving[source].append(route)
        arriving[target].append(route)

    for node, routes in leaving.items():
        routes.sort(key=lambda route: route[1, START, ACROSS])
        for route, port in zip(routes, _ports(layout, node, len(routes)), strict=True):
            route[0, :, ACROSS] = port
            route[0, START, ALONG] = layout.centres[node][ALONG] + layout.boxes[node, ALONG] / 2
    for node, routes in arriving.items():
        routes.sort(key=lambda route: route[-2, START, ACROSS])
        for route, port in zip(routes, _ports(layout, node, len(routes)), strict=True):
            route[-1, :, ACROSS] = port
            route[-1, STOP, ALONG] = layout.centres[node][ALONG] - layout.boxes[node, ALONG] / 2


def _ports(layout: Layout, node: int, count: int) -> np.ndarray:
    """Evenly spaced positions on a side of a box, clear of its corners."""
    fractions = np.arange(1, count + 1) / (count + 1)
    return layout.centres[node][ACROSS] + layout.boxes[node, ACROSS] * (fractions - 0.5)
