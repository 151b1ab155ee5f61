-- The number of baskets in each segment. Without `by` there is one segment.
select row_number() over (order by count(*)) as segment, ${columns}
from (select distinct ${keys} from ${lines}) as baskets
${group_by}
