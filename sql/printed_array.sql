-- A text called value, without what NumPy, pandas and frozenset add to a printed list.
case
    when regexp_full_match(value, '\[\s*(?:${item})(?:\s+(?:${item}))+\s*\]')
        then '[' || array_to_string(regexp_extract_all(value, '${item}'), ', ') || ']'
    when starts_with(value, 'frozenset({') then value[11:-2]
    when starts_with(value, '<') then regexp_replace(value, '(?s)^<\w+Array>\s+(\[.*\])\s+Length: .*', '\1')
    when contains(value, 'np.') then regexp_replace(value, 'np\.(?:str_|u?int\d+)\((${item})\)', '\1', 'g')
    else value
end
