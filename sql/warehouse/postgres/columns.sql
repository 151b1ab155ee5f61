-- The columns of a table. Text is loose if two different strings can be equal in it.
select
    a.attname,
    format_type(a.atttypid, a.atttypmod),
    t.typcategory = 'S' and (base.typname = 'citext' or not coalesce(c.collisdeterministic, true)) as is_loose,
    t.typcategory = 'A' as is_list
from pg_attribute as a
join pg_type as t on t.oid = a.atttypid
join pg_type as base on base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
left join pg_collation as c on c.oid = a.attcollation
where a.attrelid = to_regclass(%s) and a.attnum > 0 and not a.attisdropped
order by a.attnum
