-- The macro pair_rules: every rule with one item on each side, by a self-join that can spill to disk.
-- Its steps are the files of pairs/. Their names have a prefix, so that none hides a caller's table.
(source, basket, item, min_count := null, min_support := null, min_confidence := 0, "by" := null) as table
with ${read_lines},
${read_thresholds},
${steps}
select *, ${scores}
from (${result})
