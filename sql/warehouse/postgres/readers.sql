-- The views that read a table.
select distinct cast(cast(r.ev_class as regclass) as text)
from pg_depend as d
join pg_rewrite as r on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid
where d.refclassid = 'pg_class'::regclass and d.refobjid = to_regclass(%s) and r.ev_class <> d.refobjid
order by 1
