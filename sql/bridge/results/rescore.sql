from rulesql_segments,
    (select rulesql_side as antecedent, rulesql_side as consequent from rulesql_rule_types),
    rulesql_scores
