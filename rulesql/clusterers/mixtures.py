"""Clusterers that fit a mixture, with the attributes independent inside each cluster."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rulesql.clusterers.base import Clusterer, Seed
from rulesql.clusterers.model import Method
from rulesql.estimators.features import ColumnKeys, Table
from rulesql.options.checks import check_whole


class SSC(Clusterer):
    """Statistical subspace clustering (Candillier et al.): EM on Gaussian and multinomial attributes.

    Missing values drop out of the likelihood. A cluster's weight for an attribute is in proportion to
    the likelihood gained there over the whole table's distribution. The arguments and the attributes are
    those of `KMeans`; the objective is minus the log-likelihood, up to a constant.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-3,
        categorical: ColumnKeys = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.categorical = categorical
        self.random_state = random_state

    def _method(self) -> Method:
        return super()._method()._replace(soft=True)

    def predict_proba(self, X: Table) -> np.ndarray:
        """Return the probability of each cluster for each row of `X`."""
        _, memberships = self._assign(X)
        return memberships

    def export_text(self, max_attributes: int = 3) -> str:
        """Return each cluster as a rule on its most telling attributes, with its number of rows.

        A number is shown as its mean plus or minus two standard deviations; a category as the values
        that are more frequent in the cluster than in the table.
        """
        check_is_fitted(self)
        lines = []
        for c, weights in enumerate(self._model.weights):
            telling = [j for j in np.argsort(-weights, kind="stable")[:max_attributes] if weights[j] > 0]
            rule = " and ".join(self._condition(c, j) for j in telling) or "true"
            lines.append(f"cluster {c}: {rule} ({np.sum(self.labels_ == c)})")
        return "\n".join(lines)

    def _condition(self, c: int, attribute: int) -> str:
        j = self._space.attributes[attribute]
        name, categories = self.columns_.names[j], self.columns_.categories[j]
        if categories is None:
            centre = self.cluster_centers_[c, j]
            reach = 2 * np.sqrt(self._model.variance[c, attribute]) * self._space.deviation[j]
            return f"{centre - reach:.4g} <= {name} <= {centre + reach:.4g}"
        start = self._space.starts[attribute - len(self._space.numeric)]
        codes = slice(start, start + len(categories))
        typical = self._model.shares[c, codes] > self._space.frequencies[codes]
        return f"{name} in {{{', '.join(categories[code] for code in np.flatnonzero(typical))}}}"


class SuSE(SSC):
    """Subspace selection embedded in EM: SSC in which each cluster keeps only its most telling attributes.

    Its other attributes follow the whole table's distribution, and have no weight. The fit starts from
    SSC's, and each further step takes the number of attributes that is best by BIC. The other arguments
    and attributes are those of `SSC`; the objective is half of BIC, up to a constant.

    Args:
        n_attributes: How many attributes each cluster keeps; None leaves it to BIC.

    Attributes:
        n_attributes_: How many it kept.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_attributes: int | None = None,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-3,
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
        self.n_attributes = n_attributes

    def _method(self) -> Method:
        if self.n_attributes is None:
            return super()._method()._replace(min_kept=1)
        check_whole("n_attributes", self.n_attributes, 1)
        kept = int(self.n_attributes)
        return super()._method()._replace(min_kept=kept, max_kept=kept)

    @property
    def n_attributes_(self) -> int:
        return int((self.feature_weights_ > 0).sum(axis=1).max())
