-- Whether an argument is a number from 0 to a bound.
(not starts_with(typeof(${value}), 'VARCHAR') and coalesce(try_cast(${value} as double) between 0 and ${most}, false))
