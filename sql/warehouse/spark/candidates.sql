-- The items that may be frequent, numbered from 0. An item's lines are at least as many as its baskets.
select cast(row_number() over (order by lines desc) as int) - 1 as code, item
from (
    select ${item} as item, count(*) as lines
    from ${source}
    where ${item} is not null
    group by 1
    having count(*) >= ${least_lines}
    limit ${most}
) as counted
