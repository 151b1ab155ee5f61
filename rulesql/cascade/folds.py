"""Five repetitions of a two-fold split, stratified by class, that keeps tied rows together."""

from itertools import product

import numpy as np

from rulesql.runtime.jit import kernel

REPETITIONS = 5
FOLDS = tuple(product(range(REPETITIONS), (0, 1)))  # each repetition and test half
_MOST_DRAWS = 20


def draw_halves(classes: np.ndarray, ties: np.ndarray | None, seed: int) -> np.ndarray:
    """Return each row's half, with a row of the result per repetition."""
    random = np.random.default_rng(seed)
    return np.array([_halves(classes, ties, random) for _ in range(REPETITIONS)])


def _halves(classes: np.ndarray, ties: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """Groups of mixed classes can leave a rare class in one half, and are then dealt again."""
    n_cells = 2 * (classes.max() + 1)
    for _ in range(_MOST_DRAWS):
        halves = deal(classes, ties, 2, random)
        if np.bincount(2 * classes + halves, minlength=n_cells).all():
            break
    return halves


def deal(
    classes: np.ndarray, ties: np.ndarray | None, n_parts: int, random: np.random.Generator
) -> np.ndarray:
    """Give each row a part. Rows with the same number in `ties` get the same one.

    Without ties, the parts differ by at most one row, in all and in each class.
    """
    parts = np.empty(len(classes), np.int32)
    if ties is None:
        shuffled = random.permutation(len(classes))
        parts[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes))
    else:
        sizes = np.bincount(ties)
        # At random, so that repetitions differ; but single rows last, where they even out the parts.
        turns = (random.permutation(len(sizes)) + len(sizes) * (sizes == 1))[ties]
        rows = np.argsort(turns)
        starts = np.append(np.flatnonzero(np.diff(turns[rows], prepend=-1)), len(rows))
        parts[rows] = _deal_groups(classes[rows], starts, np.bincount(classes), n_parts)
    return (parts + int(random.integers(n_parts))) % n_parts


@kernel
def _deal_groups(
    classes: np.ndarray, starts: np.ndarray, class_sizes: np.ndarray, n_parts: int
) -> np.ndarray:
    """Give each group in turn to the part that has the least of its classes, rare ones counting most.

    The rows of group g are `starts[g]` to `starts[g + 1]`. Classes [0, 0, 1, 0, 1] with the starts
    [0, 2, 3, 4, 5] give the parts [0, 0, 1, 1, 0].
    """
    parts = np.empty(len(classes), np.int32)
    counts = np.zeros((n_parts, len(class_sizes)))
    part_sizes = np.zeros(n_parts)
    for group in range(len(starts) - 1):
        best = 0
        least = np.inf
        for part in range(n_parts):
            overlap = 0.0
            for row in range(starts[group], starts[group + 1]):
                overlap += counts[part, classes[row]] / class_sizes[classes[row]] ** 2
            if overlap < least or (overlap == least and part_sizes[part] < part_sizes[best]):
                best = part
                least = overlap
        for row in range(starts[group], starts[group + 1]):
            parts[row] = best
            counts[best, classes[row]] += 1
            part_sizes[best] += 1
    return parts
