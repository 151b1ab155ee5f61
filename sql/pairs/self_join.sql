-- The number of baskets that hold each pair of codes. The slot ends with the first code, after the segment
-- unless a code tells that.
rulesql_pairs as (
    select ${first} as one_code, other.code as other_code, count(*) as n_ab
    from rulesql_coded as one
    join rulesql_coded as other
        on one.basket_key = other.basket_key and one.segment = other.segment and one.code < other.code
    group by ${first}, other.code
)
