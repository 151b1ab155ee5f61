"""Every operation. Each becomes a SQL table function and a command, in this order."""

from rulesql.options.findings import DISCOVER
from rulesql.options.mining import ITEMSETS, MINE
from rulesql.options.operations import COUNTER_EXAMPLES, PRUNE, RECOMMEND, RESCORE

OPERATIONS = {
    operation.name: operation
    for operation in (DISCOVER, MINE, ITEMSETS, PRUNE, RESCORE, RECOMMEND, COUNTER_EXAMPLES)
}
