-- The thresholds, with the defaults and the refusals of rulesql.options.mining.Thresholds.
rulesql_thresholds as (
    select
        case
            when min_count is null and min_support is null then ${default_count}
            else greatest(min_count::double, 1)::bigint
        end as least_count,
        case
            when min_count is null and min_support is null then ${default_support}::double
            else coalesce(min_support::double, 0)
        end as least_support,
        min_confidence::double as least_confidence
    where case
        when min_count is not null and not (${count_is_within} and min_count::double % 1 = 0) then error(concat(
            'min_count is a number of baskets, not ', ${count_shown}, '; for a share, use min_support'
        ))
        when min_support is not null and not ${support_is_within} then error(concat(
            'min_support is a share from 0 to 1, not ', ${support_shown}, '; for a number of baskets, use min_count'
        ))
        when not ${confidence_is_within} then error(concat(
            'min_confidence is a share from 0 to 1, not ', ${confidence_shown}
        ))
        else true
    end
)
