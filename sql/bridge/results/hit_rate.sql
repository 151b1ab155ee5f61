from rulesql_segments, (
    select
        '' as model, 0::bigint as baskets, 0::bigint as hits,
        0::double as hit_rate, 0::double as hit_rate_low, 0::double as hit_rate_high,
        0::double as mean_reciprocal_rank, 0::double as served
)
