-- Views of what a run stores beside its errors. The notes at the top of comparisons.sql hold here too.

create view if not exists cascade_labels as
from (
    select
        run collate c as run, dataset collate c as dataset, repetition, test_half,
        clusterer collate c as clusterer, k,
        first_row_id + unnest(range(len(labels))) as row_id, unnest(labels) as label
    from cascade_label_lists
)
where label is not null;


-- A class counts in the folds whose test half holds it.
create view if not exists cascade_class_errors as
with folds as (
    select
        fits.run collate c as run, fits.dataset collate c as dataset, learner collate c as learner,
        enrichment, clusterer collate c as clusterer, repetition, test_half,
        unnest(classes) as class, unnest(class_errors) as error
    from cascade_fits as fits
    join cascade_datasets as datasets
        on fits.run collate c = datasets.run and fits.dataset collate c = datasets.dataset
),

means as (
    select
        run, dataset, learner, enrichment, clusterer, class collate c as class,
        avg(error order by repetition asc, test_half asc) as error
    from folds
    group by all
    having count(*) = 10
)

select
    run, dataset, learner, ours.enrichment, ours.clusterer, class,
    alone.error as error_alone, ours.error, round(alone.error - ours.error, 12) as gain
from means as ours
join means as alone using (run, dataset, learner, class)
where ours.clusterer <> 'none' and alone.clusterer = 'none';


create view if not exists cascade_timings as
with learning as (
    select
        run collate c as run, dataset collate c as dataset, learner collate c as learner, enrichment,
        clusterer collate c as clusterer, count(*) as n_folds, sum(seconds) as learning_seconds
    from cascade_fits
    group by all
),

clustering as (
    select
        run collate c as run, dataset collate c as dataset, clusterer collate c as clusterer,
        sum(seconds) as clustering_seconds
    from cascade_clusterings
    group by all
)

from learning
left join clustering using (run, dataset, clusterer);


create view if not exists cascade_indices as
with means as (
    select
        run collate c as run, dataset collate c as dataset, clusterer collate c as clusterer,
        avg(adjusted_rand order by repetition asc, test_half asc, k asc) as adjusted_rand,
        avg(mutual_information order by repetition asc, test_half asc, k asc) as mutual_information,
        avg(silhouette order by repetition asc, test_half asc, k asc) as silhouette
    from cascade_fold_indices
    group by all
)

select run, dataset, learner, enrichment, clusterer, gain, p_value, adjusted_rand, mutual_information, silhouette
from cascade_comparisons
join means using (run, dataset, clusterer);


-- Runs repeat one experiment when they differ in nothing but the seed. The first by name stands for them.
create view if not exists cascade_seeds as
with ingredients as (
    select run collate c as run, concat_ws(' ', fingerprint, protocol, n_groups) collate c as ingredient
    from cascade_datasets
    union all
    select run collate c, concat_ws(' ', role, name, definition, code_hash) collate c
    from cascade_estimators
),

recipes as (
    select run, md5(string_agg(ingredient, chr(10) order by ingredient asc)) as recipe
    from ingredients
    group by run
),

repeats as (
    select run, seed, list_sort(list(run) over (partition by recipe, k, protocol), 'asc') as runs
    from (select run collate c as run, seed, k, protocol from cascade_runs)
    join recipes using (run)
    qualify row_number() over (partition by recipe, k, protocol, seed order by run asc) = 1
),

results as (
    select *, mean_balanced_error_alone - mean_balanced_error as gain
    from cascade_summary
    join repeats using (run)
    where n_common > 0
)

select
    runs[1] as run, learner, enrichment, clusterer,
    count(*) as n_seeds,
    avg(mean_balanced_error order by seed asc) as mean_balanced_error,
    stddev_samp(mean_balanced_error order by seed asc) as sd_balanced_error,
    avg(mean_balanced_error_alone order by seed asc) as mean_balanced_error_alone,
    avg(gain order by seed asc) as mean_gain,
    stddev_samp(gain order by seed asc) as sd_gain,
    min(gain) as min_gain,
    max(gain) as max_gain,
    min(rank) as min_rank,
    max(rank) as max_rank,
    count(*) filter (rank = 1) as times_first,
    count(*) filter (verdict = 'helps') as times_helped,
    count(*) filter (verdict = 'harms') as times_harmed,
    runs
from results
group by runs, learner, enrichment, clusterer;
