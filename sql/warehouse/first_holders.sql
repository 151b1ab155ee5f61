-- The baskets that hold each frequent item.
select s.segment, ${basket}, code_1
from ${lines} as l
join ${segments} as s on ${same_segment}
join ${items} as i on i.segment = s.segment and i.item = l.item
