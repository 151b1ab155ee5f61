"""Association rules, mined and scored inside DuckDB.

Public names load on first use, so that scoring never pays for scikit-learn or matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulesql.errors import DataWarning, Error, InputError, LimitError, StorageError

if TYPE_CHECKING:
    from rulesql.baskets.shape_error import ShapeError
    from rulesql.findings.compare import compare
    from rulesql.findings.discover import discover
    from rulesql.functions.connection import connect, register
    from rulesql.measures import inclusion, ip3e, ipee
    from rulesql.mining.itemsets import itemsets
    from rulesql.mining.mine import mine
    from rulesql.operations.counter_examples import counter_examples
    from rulesql.operations.hit_rate import hit_rate
    from rulesql.operations.prune import prune
    from rulesql.operations.recommend import recommend
    from rulesql.operations.rescore import rescore
    from rulesql.operations.to_mlxtend import to_mlxtend
    from rulesql.outputs.save import save
    from rulesql.reporting.report import report
    from rulesql.ruletable.best_first import best_first
    from rulesql.ruletable.read_rules import read_rules
    from rulesql.sources import read_baskets, read_table
    from rulesql.warehouse.functions import function_ddl
    from rulesql.warehouse.installation import install, uninstall
    from rulesql.warehouse.translation import translate

__version__ = "0.2.0"

_HOMES = {
    "ShapeError": "baskets.shape_error",
    "best_first": "ruletable.best_first",
    "compare": "findings.compare",
    "connect": "functions.connection",
    "counter_examples": "operations.counter_examples",
    "discover": "findings.discover",
    "function_ddl": "warehouse.functions",
    "hit_rate": "operations.hit_rate",
    "inclusion": "measures",
    "install": "warehouse.installation",
    "ip3e": "measures",
    "ipee": "measures",
    "itemsets": "mining.itemsets",
    "mine": "mining.mine",
    "prune": "operations.prune",
    "read_baskets": "sources",
    "read_rules": "ruletable.read_rules",
    "read_table": "sources",
    "recommend": "operations.recommend",
    "register": "functions.connection",
    "report": "reporting.report",
    "rescore": "operations.rescore",
    "save": "outputs.save",
    "to_mlxtend": "operations.to_mlxtend",
    "translate": "warehouse.translation",
    "uninstall": "warehouse.installation",
}
_PACKAGES = ("cascade", "clusterers", "implicative", "learners", "measures", "plots", "warehouse")

__all__ = [
    "DataWarning",
    "Error",
    "InputError",
    "LimitError",
    "ShapeError",
    "StorageError",
    "best_first",
    "compare",
    "connect",
    "counter_examples",
    "discover",
    "function_ddl",
    "hit_rate",
    "inclusion",
    "install",
    "ip3e",
    "ipee",
    "itemsets",
    "mine",
    "prune",
    "read_baskets",
    "read_rules",
    "read_table",
    "recommend",
    "register",
    "report",
    "rescore",
    "save",
    "to_mlxtend",
    "translate",
    "uninstall",
]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"rulesql.{name}")
    if name in _HOMES:
        return getattr(import_module(f"rulesql.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'rulesql' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
