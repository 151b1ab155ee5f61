-- From rulesql_counts, the rows of pair_counts, to the same items and pairs as frequent_pairs.sql.
-- A set that comes twice is added up, whichever of its items is first.
rulesql_tallies as (
    select
        segment,
        len(item_set) as set_size,
        case when len(item_set) >= 1 then item_set[1] end as item_key,
        case when len(item_set) >= 2 then item_set[2] end as other_key,
        case
            when baskets = floor(baskets) and item_set is not null then cast(baskets as bigint)
            else cast(error(concat(
                'rules_from_counts: each row needs a list in items and a whole number in count, not ',
                coalesce(cast(baskets as text), 'NULL')
            )) as bigint)
        end as baskets
    from rulesql_counts
),

rulesql_sums as (
    select segment, set_size, item_key, cast(sum(baskets) as bigint) as baskets
    from rulesql_tallies
    where set_size < 2
    group by segment, set_size, item_key
),

rulesql_singles as (
    select segment, item_key, baskets, n
    from (
        select
            segment, set_size, item_key, baskets,
            cast(sum(case when set_size = 0 then baskets else 0 end) over (partition by segment) as bigint) as n,
            min(baskets) over (partition by segment) as fewest
        from rulesql_sums
    ) as with_totals
    where case when fewest >= 0 and baskets <= n then set_size else cast(error(concat(
        ${impossible}, ' (an item in ', cast(case when fewest < 0 then fewest else baskets end as text),
        ' of ', cast(n as text), ' baskets)'
    )) as bigint) end = 1
),

${frequent_items},

rulesql_pair_tallies as (
    select
        least(one.code, other.code) as one_code,
        greatest(one.code, other.code) as other_code,
        least(one.baskets, other.baskets) as most,
        greatest(one.baskets + other.baskets - one.n, 0) as fewest,
        p.baskets
    from rulesql_tallies as p
    join rulesql_items as one on p.segment = one.segment and p.item_key = one.item_key
    join rulesql_items as other on p.segment = other.segment and p.other_key = other.item_key
    where p.set_size = 2 and one.code <> other.code
),

rulesql_pairs as (
    select
        one_code,
        other_code,
        case
            when sum(baskets) between min(fewest) and min(most) then cast(sum(baskets) as bigint)
            else cast(error(concat(
                ${impossible}, ' (a pair in ', cast(sum(baskets) as text), ' baskets, where its items allow ',
                cast(min(fewest) as text), ' to ', cast(min(most) as text), ')'
            )) as bigint)
        end as n_ab
    from rulesql_pair_tallies
    group by one_code, other_code
)
