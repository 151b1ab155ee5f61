-- An argument as Python shows it in a message.
case
    when ${value} is null then 'None'
    when starts_with(typeof(${value}), 'VARCHAR') then concat('''', ${value}, '''')
    when starts_with(typeof(${value}), 'DECIMAL') then try_cast(${value} as double)::varchar
    else ${value}::varchar
end
