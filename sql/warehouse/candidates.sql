-- The sets of each basket that are one item longer than the frequent sets it holds.
select ${start}, one.${last}, other.${last} as ${new}
from ${holders} as one
join ${holders} as other on ${same_start} and one.${last} < other.${last}
${known_pair}
