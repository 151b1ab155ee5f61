select columns(lambda name: name != 'within' or "time" is not null)
from rulesql_segments,
    (select rulesql_side as antecedent, rulesql_side as consequent from rulesql_side_type),
    rulesql_scores,
    (select '' as "within")
