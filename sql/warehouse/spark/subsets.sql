-- The frequent sets of up to three items, in one pass. A shorter set has NULL for its last codes.
with listed as (
    select
        baskets,
        array_append(filter(sequence(0, ${last_code}), code -> getbit(words[code div 64], code % 64) = 1), null) as codes
    from (select baskets, array(${words}) as words from ${masks}) as masks
),

counted as (
    select code_1, code_2, code_3, sum(baskets) as baskets, cast(${n} as bigint) as n
    from listed
    -- Each code comes after the one before it. The last element of `codes` is NULL.
    lateral view posexplode(codes) as place_1, code_1
    lateral view posexplode(slice(codes, place_1 + 2, size(codes))) as place_2, code_2
    lateral view outer explode(
        case when ${triples} then slice(codes, place_1 + place_2 + 3, size(codes)) end
    ) as code_3
    group by code_1, code_2, code_3
)

select /*+ broadcast(c) */ 1 as segment, n, code_1, code_2, code_3, item, baskets
from counted
join ${candidates} as c on c.code = code_1
where ${is_frequent}
