-- Thresholds that are known beforehand.
rulesql_thresholds as (
    select
        ${count} as least_count,
        cast('${support}' as double) as least_support,
        cast('${confidence}' as double) as least_confidence
)
