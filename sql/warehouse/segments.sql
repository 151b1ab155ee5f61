-- The number of baskets in each segment. Without `by` there is one segment.
select row_number() over (order by count(*)) as segment, count(*) as n${by}
from (select distinct ${basket}${by} from ${lines}) as baskets
${group_by}
