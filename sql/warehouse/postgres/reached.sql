-- A relation with its partitions and children, and if asked all that their views read, to any depth.
-- Also whether one of those views calls a function that is not built in.
with recursive start as (
    select cast(to_regclass(%s) as oid) as relation, cast(%s as boolean) as through_views
),

uses as (
    select r.ev_class as reader, d.refclassid as kind, d.refobjid as used
    from pg_rewrite as r
    join pg_depend as d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid
    where (select through_views from start)
),

edges as (
    select reader, used from uses where kind = 'pg_class'::regclass
    union all
    select inhparent, inhrelid from pg_inherits
),

reached as (
    select relation from start
    union
    select used from edges join reached on relation = reader
)

select
    array(select relation from reached),
    exists (select from uses join reached on relation = reader where kind = 'pg_proc'::regclass)
