-- Each item of each basket, once. A line without an item stays, so that its basket counts.
select distinct ${keys}, ${item} as item
from ${source}
where ${has_basket}
