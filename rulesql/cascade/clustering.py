"""Label the rows of a fold. Nothing here can see a class."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rulesql.cascade.estimators import Entrant
from rulesql.cascade.halves import Halves
from rulesql.clusterers import LAC, SSC
from rulesql.clusterers.base import Clusterer


class Clustering(NamedTuple):
    """The labels of one fold's rows.

    Training labels [-1, 4, 4] and test labels [4, 7] have the codes [0, 1, 1] and [1, NaN].
    """

    k: int | None  # None if the clusterer takes no number of clusters
    train: np.ndarray
    test: np.ndarray
    n_clusters: int  # in the training half
    train_codes: np.ndarray  # a label's position among those of the training half
    test_codes: np.ndarray
    weights: np.ndarray | None = None  # from subspace methods: a row per label, a column per attribute
    names: list[str] | None = None  # the text of each label from outside

    @classmethod
    def of(
        cls,
        k: int | None,
        train: np.ndarray,
        test: np.ndarray,
        weights: np.ndarray | None = None,
        names: list[str] | None = None,
    ) -> Self:
        n_labels = int(train.max()) + 1
        is_counted = train.min() == 0 <= test.min() and test.max() < n_labels <= len(train)
        if is_counted and np.bincount(train).all():  # as most labels are, which spares a sort
            return cls(k, train, test, n_labels, train, test, weights, names)
        found, train_codes = np.unique(train, return_inverse=True)
        positions = found.searchsorted(test).clip(max=len(found) - 1)
        test_codes = np.where(found[positions] == test, positions, np.nan)
        return cls(k, train, test, len(found), train_codes, test_codes, weights, names)

    @property
    def is_trivial(self) -> bool:
        """Whether it has one cluster, or every row alone, or no cluster with rows of both halves."""
        if self.n_clusters in (1, len(self.train)):
            return True
        return bool(np.isnan(self.test_codes[0]) and np.isnan(self.test_codes).all())


def cluster(clusterer: Entrant, halves: Halves, seeds: Mapping[int | None, int]) -> list[Clustering]:
    """Label both halves, once for each k in `seeds`."""
    template = clusterer.template
    if clusterer.labelling == "both halves":
        return [_cluster_both_halves(clusterer, halves, k, seed) for k, seed in seeds.items()]
    if (
        clusterer.is_ours
        and isinstance(template, Clusterer)
        and template.n_init == 1
        and clusterer.seed_parameters
    ):
        return _cluster_at_every_k(template, halves, seeds)
    return [_fit_and_predict(clusterer, halves, k, seed) for k, seed in seeds.items()]


def _cluster_at_every_k(
    model: Clusterer, halves: Halves, seeds: Mapping[int | None, int]
) -> list[Clustering]:
    ks = [k for k in seeds if k is not None]
    has_weights = isinstance(model, LAC | SSC)
    clusterings = []
    for k, found in zip(ks, model.label_each_size(*halves.placed, ks, list(seeds.values())), strict=True):
        train, test, weights = found  # our labels are their own codes
        clusterings.append(
            Clustering(k, train, test, len(weights), train, test, weights if has_weights else None)
        )
    return clusterings


def _fit_and_predict(clusterer: Entrant, halves: Halves, k: int | None, seed: int) -> Clustering:
    model = clusterer.fresh(seed, k)
    train, test = halves.inputs(clusterer)
    model.fit(train)
    if clusterer.is_ours:
        weights = model.feature_weights_ if isinstance(model, LAC | SSC) else None
        return Clustering.of(k, model.labels_, model.predict(test), weights)
    train_labels = _checked(model.labels_ if hasattr(model, "labels_") else model.predict(train), len(train))
    order = _shuffled(len(test), seed)
    test_labels = np.empty(len(test), np.int32)
    test_labels[order] = _checked(model.predict(test[order]), len(test))
    return Clustering.of(k, train_labels, test_labels)


def _cluster_both_halves(clusterer: Entrant, halves: Halves, k: int | None, seed: int) -> Clustering:
    """Cluster the test rows too. Any rule of ours for placing them would be a hidden classifier."""
    model = clusterer.fresh(seed, k)
    rows = np.vstack(halves.inputs(clusterer))  # type: ignore[arg-type]
    order = _shuffled(len(rows), seed)
    found = (
        model.fit_predict(rows[order]) if hasattr(model, "fit_predict") else model.fit(rows[order]).labels_
    )
    labels = np.empty(len(rows), np.int32)
    labels[order] = _checked(found, len(rows))
    return Clustering.of(k, labels[: len(halves.train)], labels[len(halves.train) :])


def _shuffled(n_rows: int, seed: int) -> np.ndarray:
    """An order for the rows. In a file sorted by class, their own would give the class away."""
    return np.random.default_rng([seed, n_rows]).permutation(n_rows)


def _checked(found: ArrayLike, n_rows: int) -> np.ndarray:
    labels = np.asarray(found).astype(np.int32)
    if labels.shape != (n_rows,) or (labels != found).any():
        raise ValueError("a clusterer must give one whole number for each row")
    return labels
