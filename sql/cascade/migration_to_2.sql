-- From format version 1 to 2, once the old table of labels has been renamed and the new tables exist.
-- The runs keep their numbers, and are marked as made under protocol 1.

alter table cascade_runs add column protocol integer;
alter table cascade_estimators add column code_hash varchar;
alter table cascade_estimators add column labelling varchar;
alter table cascade_datasets add column classes varchar[];
alter table cascade_datasets add column groups varchar;
alter table cascade_datasets add column n_groups bigint;
alter table cascade_datasets add column held_back varchar[];
alter table cascade_datasets add column protocol integer;
alter table cascade_rows add column group_name varchar;

update cascade_runs set format_version = 2, protocol = 1;

update cascade_datasets as datasets set
    protocol = 1,
    classes = (
        select list(class order by class asc)
        from (
            select distinct class collate c as class
            from cascade_rows
            where run collate c = datasets.run and dataset collate c = datasets.dataset
        )
    );

-- Version 1 did not record whether any other clusterer had predict.
update cascade_estimators set labelling = 'predict'
where role = 'clusterer' and starts_with(definition, 'rulesql.');

insert into cascade_clusterings by name
with labels as (
    select
        run collate c as run, dataset collate c as dataset, repetition, test_half,
        clusterer collate c as clusterer, coalesce(k, 0) as k, row_id, label
    from ${old_labels}
),

-- A list has a place for every row of the source, also for those that were left out.
places as (
    select run, dataset, repetition, test_half, clusterer, k, unnest(range(max(row_id) + 1)) as row_id
    from labels
    group by run, dataset, repetition, test_half, clusterer, k
)

select
    run, dataset, repetition, test_half, clusterer, nullif(k, 0) as k,
    count(distinct label) in (1, count(label)) as is_trivial,
    list(label order by row_id asc) as labels
from places
left join labels using (run, dataset, repetition, test_half, clusterer, k, row_id)
group by all;
