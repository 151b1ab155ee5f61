"""Put the nodes of a connected acyclic graph in layers, in an order with few crossings."""

import random
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

Edge = tuple[int, int]
Neighbours = dict[int, list[int]]

_SWEEPS = 12
_MOST_STARTS = 40
_EFFORT = 6000  # links to untangle, over all fresh starts


class Layers(NamedTuple):
    """A graph in which every link joins one layer to the next.

    A longer edge passes through a waypoint in each layer that it crosses. The edges (0, 1), (1, 2) and (0, 2)
    give the layers `[[0], [1, -1], [2]]`, and the last of them has the chain `[0, -1, 2]`.

    Attributes:
        chains: The nodes and waypoints along each edge.
        before: The neighbours of each node or waypoint in the layer before its own.
        after: Those in the layer after.
    """

    layers: list[list[int]]
    chains: dict[Edge, list[int]]
    before: Neighbours
    after: Neighbours


def is_waypoint(node: int) -> bool:
    return node < 0


def make_layers(edges: list[Edge]) -> Layers:
    layer_of = _layer_numbers(edges)
    chains = {}
    before: Neighbours = defaultdict(list)
    after: Neighbours = defaultdict(list)
    n_waypoints = 0
    for source, target in edges:
        chain = [source]
        for layer in range(layer_of[source] + 1, layer_of[target]):
            n_waypoints += 1
            layer_of[-n_waypoints] = layer
            chain.append(-n_waypoints)
        chain.append(target)
        chains[source, target] = chain
        for earlier, later in pairwise(chain):
            after[earlier].append(later)
            before[later].append(earlier)

    layers: list[list[int]] = [[] for _ in range(max(layer_of.values()) + 1)]
    for node, layer in layer_of.items():
        layers[layer].append(node)
    return Layers(_untangled(layers, before, after), chains, before, after)


def _layer_numbers(edges: list[Edge]) -> dict[int, int]:
    """The layers that make the edges shortest in total. This linear program has a whole solution."""
    nodes, ends = np.unique(edges, return_inverse=True)
    # A row for each edge, whose product with the layers is minus the edge's length.
    rows = np.repeat(np.arange(len(edges)), 2)
    signs = np.tile([1.0, -1.0], len(edges))
    minus_lengths = sparse.csr_array((signs, (rows, ends.ravel())))
    solution = optimize.linprog(
        c=-minus_lengths.sum(axis=0), A_ub=minus_lengths, b_ub=-np.ones(len(edges)), method="highs-ds"
    )
    layers = np.rint(solution.x - solution.x.min()).astype(int)
    return dict(zip(nodes.tolist(), layers.tolist(), strict=True))


def _untangled(layers: list[list[int]], before: Neighbours, after: Neighbours) -> list[list[int]]:
    """Sweep back and forth from several random orders, and keep the order with the fewest crossings."""
    rng = random.Random(0)
    best = layers
    fewest = _crossings(layers, after)
    n_links = sum(map(len, after.values()))
    for _ in range(min(_MOST_STARTS, 1 + _EFFORT // n_links)):
        trial = [rng.sample(layer, len(layer)) for layer in layers]
        places: dict[int, float] = {}
        for layer in trial:
            places.update(_even_places(layer))
        for sweep in range(_SWEEPS):
            if fewest == 0:
                return best
            if sweep % 2 == 0:
                _sort_by_barycentre_in_place(trial, before, places)
            else:
                _sort_by_barycentre_in_place(trial[::-1], after, places)
            crossings = _crossings(trial, after)
            if crossings < fewest:
                best = [list(layer) for layer in trial]
                fewest = crossings
    return best


def _sort_by_barycentre_in_place(
    layers: list[list[int]], neighbours: Neighbours, places: dict[int, float]
) -> None:
    """Sort each layer in turn by the mean place of each node's neighbours, and update `places`."""
    for layer in layers:
        for node in layer:
            if near := neighbours[node]:
                places[node] = sum(places[other] for other in near) / len(near)
        layer.sort(key=lambda node: places[node])
        places.update(_even_places(layer))


def _even_places(layer: list[int]) -> dict[int, float]:
    """The place of each node along its layer, between 0 and 1."""
    return {node: (position + 0.5) / len(layer) for position, node in enumerate(layer)}


def _crossings(layers: list[list[int]], after: Neighbours) -> int:
    """Two links cross if the one that starts later ends earlier."""
    total = 0
    for left, right in pairwise(layers):
        position_of = {node: position for position, node in enumerate(right)}
        earlier_ends: list[int] = []
        for node in left:
            for end in sorted(position_of[other] for other in after[node]):
                place = bisect_right(earlier_ends, end)
                total += len(earlier_ends) - place
                earlier_ends.insert(place, end)
    return total
