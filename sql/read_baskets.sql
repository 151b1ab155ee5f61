-- The fields of each line of the file $path, from line $skip + 1 on.
-- Lines differ in length, which read_csv refuses, so it reads them whole and they are split here.
-- $field and $quoted are regular expressions: any one field, and one that is all in quotes.
-- ${line} is the part of `whole_line` that holds items, and ${is_basket} says whether it is a basket.
with lines as (
    select ${line} as line
    from read_csv(
        $path, auto_detect = false, header = false, skip = $skip, columns = {'whole_line': 'varchar'},
        delim = chr(31) || chr(30), quote = '', escape = '', hive_partitioning = false, store_rejects = true
    )
    where ${is_basket}
)

select
    case
        when not contains(line, '"') then string_split(line, $delimiter)
        else list_transform(
            regexp_extract_all(line, $field),
            lambda field: case
                when not starts_with(ltrim(field), '"') then field
                when regexp_full_match(field, $quoted) then replace(trim(field)[2:-2], '""', '"')
                -- NULL marks a quote that is never closed.
            end
        )
    end as items
from lines
