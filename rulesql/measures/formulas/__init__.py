"""Every measure's formula, written once.

A formula is a plain function of floats. numba compiles it for DuckDB and NumPy, and
`rulesql.measures.sql` translates it for SQL engines, so it keeps to a small subset of Python:

- assignments, `if` and `return`; arithmetic, comparisons, `and`, `or` and `x if c else y`;
- `sqrt`, `log`, `exp`, `floor`, `abs`, `min`, `max`, `inf`, `nan`, and other such functions;
- the distribution tails of `rulesql.measures.tails`.

`nan` stands for NULL, and may flow through arithmetic but not through a condition. `x / y` is for
an `x` that is 0 whenever `y` is; where the result can be infinite, write `ratio(x, y)`.
"""

from rulesql.measures.formulas import association, equilibrium, independence, information, overlap, rank_keys

__all__ = ["association", "equilibrium", "independence", "information", "overlap", "rank_keys"]
