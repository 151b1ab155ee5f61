-- Probing the pairs is cheaper than counting a set that cannot be frequent.
where exists (select 1 from ${pairs} as pair where pair.code_1 = one.${last} and pair.code_2 = other.${last})
