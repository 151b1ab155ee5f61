"""How much memory a run takes outside DuckDB, so that one which would not fit is refused before it starts."""

from collections.abc import Sequence

import joblib
import numpy as np

from rulesql.cascade.datasets import Dataset
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.halves import MOST_INDICATORS
from rulesql.runtime.limits import Allowance

REMEDY = "exclude columns or take a sample of the rows"
BYTES_TO_READ_A_CELL = 48  # as Arrow, as a frame, as features, and sorted to find the equal rows
_BYTES_TO_FIT_A_CELL = 40  # in its half, widened, transposed, ranked and sorted
_BYTES_OF_A_LABEL = 40


def affordable_workers(
    allowance: Allowance,
    n_jobs: int,
    datasets: Sequence[Dataset],
    entrants: Sequence[Entrant],
    enrichments: Sequence[str],
    ks: Sequence[int],
) -> int:
    """`n_jobs`, or as many workers as fit in the allowance. What a user's estimator takes is not known."""
    held = sum(dataset.features.values.nbytes for dataset in datasets)
    is_one_hot = not all(each.is_ours or each.labelling == "given" for each in entrants)
    worker = max(_worker_bytes(dataset, is_one_hot, "centres" in enrichments, ks) for dataset in datasets)
    allowance.require(held + worker, f"ask for fewer values of k, {REMEDY}")
    affordable = (allowance.memory - held) // worker
    return n_jobs if affordable >= joblib.effective_n_jobs(n_jobs) else affordable


def _worker_bytes(dataset: Dataset, is_one_hot: bool, has_centres: bool, ks: Sequence[int]) -> int:
    n_rows, width = dataset.features.values.shape
    label_width = len(ks)
    if is_one_hot:
        width = int(np.clip(dataset.features.columns.n_values, 1, MOST_INDICATORS).sum())
        label_width = sum(min(k, MOST_INDICATORS) for k in ks)
    centre_width = 2 * width * len(ks) if has_centres else 0
    memberships = 8 * max(ks)
    row = (width + label_width + centre_width) * _BYTES_TO_FIT_A_CELL + len(ks) * _BYTES_OF_A_LABEL
    n_categories = int(dataset.features.columns.n_values.sum())
    models = 8 * sum(ks) * (6 * width + 2 * n_categories)
    return n_rows * (row + memberships) + models
