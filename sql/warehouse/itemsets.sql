-- The frequent sets of one length.
select counted.*, n
from (
    select segment, ${codes}, count(*) as baskets
    from (
        ${candidates}
    ) as candidates
    group by segment, ${codes}
) as counted
join ${segments} as s on s.segment = counted.segment
where ${is_frequent}
