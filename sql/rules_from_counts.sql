-- The macro rules_from_counts: the table of pair_rules, from the sums of rows of pair_counts.
(source, min_count := null, min_support := null, min_confidence := 0, "by" := null) as table
with ${read_counts},
${read_thresholds},
${steps}
select *, ${scores}
from (${result})
