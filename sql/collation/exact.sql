-- COLLATE refuses what is not text, and DuckDB 1.5 skips a cast that changes only the collation.
-- The first branch of a CASE settles it for a value of any type.
case when false then ${retyped} else ${value} end
