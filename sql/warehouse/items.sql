-- The frequent items. A code belongs to one segment. Rare items come first, so that the sets
-- which start with the same items, and are joined to each other, are few.
select row_number() over (order by baskets asc) as code_1, segment, n, item, baskets
from (
    select segment, n, item, count(*) as baskets
    from ${lines} as l
    join ${segments} as s on ${same_segment}
    where item is not null
    group by segment, n, item
) as counted
where ${is_frequent}
