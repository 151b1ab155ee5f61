"""Every operation. Each becomes a SQL table function and a command, in this order."""

from rulesql.options.comparison import COMPARE
from rulesql.options.findings import DISCOVER
from rulesql.options.mining import ITEMSETS, MINE
from rulesql.options.operations import COUNTER_EXAMPLES, HIT_RATE, PRUNE, RECOMMEND, RESCORE

OPERATIONS = {
    operation.name: operation
    for operation in (
        DISCOVER,
        MINE,
        ITEMSETS,
        COMPARE,
        PRUNE,
        RESCORE,
        RECOMMEND,
        HIT_RATE,
        COUNTER_EXAMPLES,
    )
}
