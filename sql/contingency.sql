-- The four counts of the rule a -> b over a group of rows, as a struct that every measure takes.
-- Like corr, it skips the rows where either side is NULL.
-- count_if takes a third of the time of count(*) with a FILTER.
{
    n: cast(coalesce(count_if(a is not null and b is not null), 0) as bigint),
    n_a: cast(coalesce(count_if(a and b is not null), 0) as bigint),
    n_b: cast(coalesce(count_if(b and a is not null), 0) as bigint),
    n_ab: cast(coalesce(count_if(a and b), 0) as bigint)
}
