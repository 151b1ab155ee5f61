-- The macro pair_counts: how many baskets hold each set of no item, one item and two items.
(source, basket, item, "by" := null) as table
with ${read_lines},
${steps}
${result}
