"""Clusterers that give each row to its nearest centre."""

from rulesql.clusterers.base import Clusterer, Seed
from rulesql.clusterers.model import Method
from rulesql.errors import InputError
from rulesql.estimators.features import ColumnKeys


class KMeans(Clusterer):
    """Lloyd's k-means on standardised numbers and one-hot categories. Missing values add no distance.

    Args:
        n_clusters: The number of clusters to look for.
        n_init: The number of k-means++ seedings. The one that ends at the best objective is kept.
        max_iter: The most iterations from one seeding.
        tol: Stop when the objective moves by no more than this for each row.
        categorical: Names or positions of columns that hold categories written as numbers.
        random_state: The seed.

    Attributes:
        labels_: The cluster of each training row.
        cluster_centers_: A row per cluster, in the table's units; NaN in a categorical column.
        feature_weights_: A row per cluster that sums to 1 over the columns, unless none of them tells.
        objective_: What the algorithm minimises.
        n_iter_: The iterations that the best seeding took.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-6,
        categorical: ColumnKeys = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.categorical = categorical
        self.random_state = random_state


class LAC(KMeans):
    """Locally adaptive clustering (Domeniconi et al.): k-means with a weight per cluster and attribute.

    A weight is proportional to exp(-variance / h), where the variance inside the cluster is a share
    of the whole column's. The other arguments and the attributes are those of `KMeans`.

    Args:
        h: Lower puts more of the weight on a cluster's tightest attributes.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        h: float = 0.25,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-6,
        categorical: ColumnKeys = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_clusters,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            categorical=categorical,
            random_state=random_state,
        )
        self.h = h

    def _method(self) -> Method:
        if not self.h > 0:
            raise InputError(f"h must be above 0, not {self.h!r}")
        return super()._method()._replace(h=float(self.h))
