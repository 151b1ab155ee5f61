-- The four comparisons of Candillier et al., and Demsar's, in plain SQL over cascade_errors.
-- Equal errors often differ as floats, so differences are rounded to 12 decimals before signs and ranks.
-- Sums are ordered, so that they come out the same at any number of threads.
-- No setting may change them, so names are compared bytewise (collate c), every order has its direction,
-- and no integer is divided by another.
-- They keep to what DuckDB 1.x can read back from a file that 2.0 wrote, which rules out if().

-- One data set: a clusterer against a rival, which is another clusterer or 'none', the learner alone.
-- The test is Alpaydin's combined 5x2cv F test.
create view if not exists cascade_matches as
with errors as (
    select
        run collate c as run, dataset collate c as dataset, learner collate c as learner,
        enrichment collate c as enrichment, clusterer collate c as clusterer,
        repetition, test_half, balanced_error
    from cascade_errors
),

folds as (
    select
        ours.run, ours.dataset, ours.learner, ours.enrichment, ours.clusterer, theirs.clusterer as rival,
        ours.repetition, ours.test_half, ours.balanced_error, theirs.balanced_error as balanced_error_rival,
        theirs.balanced_error - ours.balanced_error as gain
    from errors as ours
    join errors as theirs using (run, dataset, learner, repetition, test_half)
    where ours.clusterer not in ('none', theirs.clusterer)
        and theirs.enrichment in ('none', ours.enrichment)
        and ours.repetition between 0 and 4 and ours.test_half in (0, 1)
        and isfinite(theirs.balanced_error - ours.balanced_error)
),

repetitions as (
    select
        run, dataset, learner, enrichment, clusterer, rival, repetition,
        avg(balanced_error) as balanced_error,
        avg(balanced_error_rival) as balanced_error_rival,
        sum(case when round(gain, 12) = 0 then 0 else gain * gain end) as squares,
        case when round(max(gain) - min(gain), 12) = 0 then 0 else pow(max(gain) - min(gain), 2) / 2 end
            as deviations
    from folds
    group by all
    having count(*) = 2
),

statistics as (
    select
        run, dataset, learner, enrichment, clusterer, rival,
        avg(balanced_error order by repetition asc) as balanced_error,
        avg(balanced_error_rival order by repetition asc) as balanced_error_rival,
        case
            when max(squares) = 0 then 0
            when max(deviations) = 0 then 'infinity'::double
            else sum(squares order by repetition asc) / (2 * sum(deviations order by repetition asc))
        end as f_statistic
    from repetitions
    group by all
    having count(*) = 5
)

select
    * exclude (x, y),
    round(balanced_error_rival - balanced_error, 12) as gain,
    -- The tail of F(10, 5) is the incomplete beta function I(x; 5/2, 5), which is a sum of five terms.
    least(1, pow(x, 2.5) * (1 + y * (2.5 + y * (4.375 + y * (6.5625 + y * 9.0234375))))) as p_value
from (select *, 1 / (1 + 2 * f_statistic) as x, 1 - x as y from statistics);


-- All data sets: the wins of a clusterer over a rival, and Wilcoxon's two-sided signed-rank test.
-- Holm's correction has two families: the clusterers against the learner alone, and the pairs of clusterers.
create view if not exists cascade_standings as
with ranked as (
    select
        *,
        -- Twice the mid-rank, which is a whole number. Zeros are dropped.
        2 * rank() over (partition by run, learner, enrichment, clusterer, rival, gain = 0 order by abs(gain) asc)
            + count(*) over (partition by run, learner, enrichment, clusterer, rival, abs(gain))
            - 1 as double_rank
    from cascade_matches
),

counted as (
    select
        run, learner, enrichment, clusterer, rival,
        count(*) as n_datasets,
        count(*) filter (gain > 0) as wins,
        count(*) filter (gain < 0) as losses,
        count(*) filter (gain > 0 and p_value < 0.05) as significant_wins,
        count(*) filter (gain < 0 and p_value < 0.05) as significant_losses,
        avg(balanced_error order by dataset asc) as mean_balanced_error,
        avg(balanced_error_rival order by dataset asc) as mean_balanced_error_rival,
        list(double_rank order by double_rank asc) filter (gain <> 0) as ranks,
        least(sum((gain > 0)::int * double_rank), sum((gain < 0)::int * double_rank))::bigint as smaller_sum,
        sum(sign(gain) * double_rank) as signed_sum,
        -- Half the square of the normal deviate. Taking the variance from the ranks allows for ties.
        pow(signed_sum, 2) / (2 * sum(pow(double_rank, 2)) filter (gain <> 0)) as u
    from ranked
    group by all
),

tested as (
    select
        * exclude (ranks, smaller_sum, u),
        least(1, case
            when wins + losses = 0 or u = 0 then 1
            -- Exact: ways[s] counts the choices of signs whose positive ranks add up to s - 1.
            -- Each rank adds to the list a copy of itself, shifted by that rank.
            when wins + losses <= 50 then 2 / pow(2, wins + losses) * list_sum(list_reduce(
                list_transform(ranks, lambda r: list_resize([0::bigint], r, 0)),
                lambda ways, shift: list_transform(
                    list_zip(ways, list_concat(shift, ways), true), lambda pair: pair[1] + pair[2]
                ),
                list_resize([1::bigint], smaller_sum + 1, 0)
            ))
            else ${erfc}
        end) as wilcoxon_p
    from counted
),

-- The tests of the family with a p at least as large. A pair of clusterers has a row for each side.
stepped as (
    select
        *,
        count(*) over (partition by run, learner, enrichment, rival = 'none' order by wilcoxon_p desc)
            * case when rival = 'none' then 1 else 0.5 end as n_remaining
    from tested
)

select
    * exclude (signed_sum, n_remaining),
    least(1, max(n_remaining * wilcoxon_p) over (
        partition by run, learner, enrichment, rival = 'none' order by wilcoxon_p asc
    )) as holm_p,
    case when holm_p >= 0.05 then 'unproven' when signed_sum > 0 then 'helps' else 'harms' end as verdict
from stepped;


create view if not exists cascade_comparisons as
select
    run, dataset, learner, enrichment, clusterer,
    balanced_error_rival as balanced_error_alone, balanced_error, gain, f_statistic, p_value
from cascade_matches
where rival = 'none';


create view if not exists cascade_pairwise as
select
    run, learner, enrichment, clusterer, rival, n_datasets, wins, losses, significant_wins, significant_losses,
    wilcoxon_p, mean_balanced_error, mean_balanced_error_rival, holm_p
from cascade_standings
where rival <> 'none';


-- Means and ranks use only the data sets that every clusterer finished: a hard one missed is no merit.
create view if not exists cascade_common as
from cascade_comparisons
qualify count(*) over (partition by run, learner, enrichment, dataset)
    = count(distinct clusterer) over (partition by run, learner, enrichment);


create view if not exists cascade_summary as
with means as (
    select
        run, learner, enrichment, clusterer,
        count(*) as n_common,
        avg(balanced_error order by dataset asc) as mean_balanced_error,
        avg(balanced_error_alone order by dataset asc) as mean_balanced_error_alone,
        rank() over (partition by run, learner, enrichment order by round(mean_balanced_error, 12) asc) as rank,
        count(*) over (partition by run, learner, enrichment) as n_clusterers
    from cascade_common
    group by run, learner, enrichment, clusterer
),

against_alone as (
    select
        *,
        count(*) filter (rival <> 'none' and verdict = 'harms') over its_rivals as n_ahead,
        count(*) filter (rival <> 'none' and verdict = 'helps') over its_rivals as n_behind
    from cascade_standings
    window its_rivals as (partition by run, learner, enrichment, clusterer)
    qualify rival = 'none'
),

trivial_folds as (
    select run collate c as run, clusterer collate c as clusterer
    from cascade_clusterings
    group by 1, 2, dataset collate c, repetition, test_half
    having bool_and(is_trivial)
)

select
    run, learner, enrichment, clusterer, n_datasets, wins, losses, significant_wins, significant_losses,
    wilcoxon_p, means.mean_balanced_error, rank, mean_balanced_error_alone, coalesce(n_common, 0) as n_common,
    holm_p, verdict,
    case when rank is not null then least(rank, 1 + n_ahead) end as best_rank,
    greatest(rank, n_clusterers - n_behind) as worst_rank,
    coalesce(n_trivial, 0) as trivial_folds
from against_alone
left join means using (run, learner, enrichment, clusterer)
left join (select *, count(*) as n_trivial from trivial_folds group by all) using (run, clusterer);


-- Mean ranks over the data sets, Friedman's test and Nemenyi's critical difference (Demsar 2006).
create view if not exists cascade_ranks as
with ranked as (
    select
        run, learner, enrichment, clusterer,
        rank() over (partition by run, learner, enrichment, dataset order by gain desc)
            + 0.5::double * (count(*) over (partition by run, learner, enrichment, dataset, gain) - 1) as mid_rank,
        count(*) over (partition by run, learner, enrichment, dataset) as n_clusterers,
        mid_rank - 0.5 * (n_clusterers + 1) as deviation
    from cascade_common
),

-- Ranks are halves, so their sums are exact in any order. Taking the variance from them allows for ties.
statistics as (
    select
        run, learner, enrichment, clusterer, n_clusterers,
        count(*) as n_datasets,
        avg(mid_rank) as mean_rank,
        sum(pow(sum(deviation), 2)) over arm as between_squares,
        sum(sum(pow(deviation, 2))) over arm as total_squares,
        case
            when n_clusterers = 1 then null
            when between_squares = 0 then 0
            else (n_clusterers - 1) * between_squares / total_squares
        end as friedman_statistic
    from ranked
    group by run, learner, enrichment, clusterer, n_clusterers
    window arm as (partition by run, learner, enrichment)
)

select
    run, learner, enrichment, clusterer, n_datasets, n_clusterers, mean_rank, friedman_statistic,
    -- The tail of chi-squared is a sum of degrees // 2 terms, after erfc if the degrees of freedom are odd.
    case
        when u = 0 then 1
        when u > 0 then least(1, (degrees % 2) * (${erfc}) + coalesce(list_sum(list_transform(
            range(degrees % 2, degrees - 1, 2), lambda i: exp(0.5 * i * ln(u) - u - lgamma(0.5 * i + 1))
        )), 0))
    end as friedman_p,
    (${nemenyi})[degrees] * sqrt(n_clusterers * (n_clusterers + 1) / (6 * n_datasets)::double)
        as critical_difference
from (select *, friedman_statistic / 2 as u, n_clusterers - 1 as degrees from statistics);
