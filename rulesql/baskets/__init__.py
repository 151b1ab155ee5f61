"""Any shape of source as baskets of integer codes, which is all that the counting kernels see.

`loading` opens the source, `layout` gives each column its part, and `rows` reads them. Then `long` makes
baskets of cells that hold items, or `wide` of columns that stand for items. `advice` suggests the call
that fits.
"""

from rulesql.baskets.loading import load_baskets
from rulesql.baskets.model import Baskets
from rulesql.baskets.shape_error import ShapeError

__all__ = ["Baskets", "ShapeError", "load_baskets"]
