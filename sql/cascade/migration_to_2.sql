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
select
    run collate c as run, dataset collate c as dataset, repetition, test_half, clusterer collate c as clusterer, k,
    count(distinct label) in (1, count(label)) as is_trivial
from ${old_labels}
group by all;

insert into cascade_label_lists by name
with labels as (
    select
        run collate c as run, dataset collate c as dataset, repetition, test_half,
        clusterer collate c as clusterer, k, row_id, label
    from ${old_labels}
),

-- Rows that follow each other without a gap have the same distance from their position.
stretches as (
    select
        *,
        row_id - row_number() over (
            partition by run, dataset, repetition, test_half, clusterer, k order by row_id asc
        ) as stretch
    from labels
)

select
    run, dataset, repetition, test_half, clusterer, k,
    min(row_id) as first_row_id, list(label order by row_id asc) as labels
from stretches
group by run, dataset, repetition, test_half, clusterer, k, stretch, row_id // 128;
