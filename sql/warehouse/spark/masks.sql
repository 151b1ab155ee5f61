-- Each different basket as words with a bit for each candidate, and how many baskets are like it.
select ${words}, count(*) as baskets
from (
    select /*+ broadcast(c) */ ${bits}
    from (select ${keys}, ${item} as item from ${source} where ${has_basket}) as l
    left join ${candidates} as c on c.item = l.item
    group by ${basket}
) as masks
group by ${words}
