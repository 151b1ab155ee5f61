-- Some columns of the file $path, as text, from line $skip + 1 on. `blank` marks a row of bare delimiters.
-- The file's columns are called c0, c1, and so on. Nearly every row is settled by its first.
select
    case when c0 >= '!' then false else trim(concat(*columns(*))) = '' end as blank,
    ${selected}
from read_csv(
    $path, auto_detect = false, header = false, skip = $skip, columns = $columns, delim = $delimiter,
    quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false, store_rejects = true
)
