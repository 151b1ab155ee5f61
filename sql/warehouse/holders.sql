-- The baskets that hold each frequent set of one length.
select *
from (
    ${candidates}
) as candidates
where exists (select 1 from ${itemsets} as frequent where ${same_codes})
