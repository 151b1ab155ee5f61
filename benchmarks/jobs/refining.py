"""What is done with rules, beside plain SQL or Python."""

from itertools import combinations

import pandas as pd
from jobs.tables import LONG, sales

import rulesql

HOLDERS = """
    select rule, basket from (select rule, unnest({0}) as item, len({0}) as size from numbered)
    join {1} using (item) group by rule, basket, size having count(*) = size
"""
RESCORE = f"""
    with a as ({HOLDERS.format("antecedent", "sales")}),
    b as (select item, count(*) as n_b from sales group by item)
    select rule, count(a.basket) as n_a, b.n_b, count(sales.basket) as n_ab
    from numbered join b on b.item = consequent[1] left join a using (rule)
    left join sales on (sales.basket, sales.item) = (a.basket, consequent[1]) group by all
"""
RECOMMEND = f"""
    select basket, consequent[1] as item, max(confidence) as score
    from ({HOLDERS.format("antecedent", "sales")}) a join numbered using (rule)
    anti join sales on (sales.basket, sales.item) = (a.basket, consequent[1])
    group by basket, consequent[1] qualify row_number() over (partition by basket order by score desc) <= 5
"""
AGAINST = """
    select basket, list(item order by item) as items from sales
    where basket in (select basket from sales where item = $1)
    and basket not in (select basket from sales where item = $2)
    group by basket
"""


def prune(rules):
    keys = list(zip(map(tuple, rules["antecedent"]), map(tuple, rules["consequent"]), strict=True))
    scores = dict(zip(keys, rules["confidence"], strict=True))

    def rivals(a, b):
        return (scores.get((part, b), -1) for size in range(1, len(a)) for part in combinations(a, size))

    return rules[[max(rivals(*key), default=-1) < scores[key] for key in keys]]


def jobs(tiny):
    con = rulesql.connect()
    con.from_df(sales("t10i4d100k", tiny)).create("sales")

    def mined(least):
        return rulesql.mine("sales", con=con, **LONG, min_count=2 if tiny else least)

    def sql(query, *params):
        return lambda: con.sql(query, params=params).to_arrow_table()

    many, few = mined(30), mined(300)
    few.select("row_number() over () as rule, *").create("numbered")
    yield "`prune`", "Python", lambda: rulesql.prune(many).to_arrow_table(), lambda: prune(many.df())
    yield "`rescore`", "SQL", lambda: rulesql.rescore(few, "sales", **LONG).to_arrow_table(), sql(RESCORE)
    yield (
        "`recommend`",
        "SQL",
        lambda: rulesql.recommend(few, "sales", **LONG).to_arrow_table(),
        sql(RECOMMEND),
    )
    [rule] = few.order("n_ab desc").select("antecedent[1], consequent[1]").limit(1).fetchall()
    yield (
        "`counter_examples`",
        "SQL",
        lambda: rulesql.counter_examples(rule, "sales", con=con, **LONG).to_arrow_table(),
        sql(AGAINST, *rule),
    )

    def frozen():
        table = many.df()
        return pd.concat([table[["antecedent", "consequent"]].map(frozenset), table.iloc[:, 2:]], axis=1)

    yield "`to_mlxtend`", "pandas", lambda: rulesql.to_mlxtend(many), frozen
