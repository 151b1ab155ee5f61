-- Counts with their scores. The inner query holds the scores that others are made of.
select ${columns}
from (
    select ${parts}
    from ${counts}${fence}
) as rulesql_scored
