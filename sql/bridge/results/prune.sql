select rulesql_rules.* replace (rulesql_side as antecedent, rulesql_side as consequent)
from rulesql_rules, rulesql_rule_types
