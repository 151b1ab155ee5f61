"""Any shape of source as baskets of integer codes, which is all that the counting kernels see."""

from rulesql.baskets.loading import load_baskets
from rulesql.baskets.model import Baskets

__all__ = ["Baskets", "load_baskets"]
