"""From baskets to a short list of findings. docs/discover.md states the method.

| Step | Modules |
| --- | --- |
| Read the source, and settle each item's part | study, target, cuts, labels |
| Lay out a segment for the kernels | layout, sizes, segment, bitsets |
| Test one rule | expected, evidence, levels, confirmation, customers, worth |
| Search all rules, with bounds | search, goal, projection, catch |
| List the distinct ones | shortlist, novelty, families |
| Say what was found | facts, table, summary, wording |
"""
