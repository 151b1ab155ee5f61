"""Past `memory_limit` every operation gives a LimitError, long before it has taken what it would need."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import re, sys, warnings
import rulesql

warnings.simplefilter("ignore")
con = rulesql.connect(config={"memory_limit": "100MB", "threads": 2})
con.execute('''
    create view sales as
    select i // 30 as basket, (hash(i) % 400)::int as item, basket % 1000 as store, basket % 2 as half
    from range(300000) as lines(i);
    create view endless as select i // 10 as basket, i % 1000 as item from range(1000000000) as lines(i);
    create view endless_rules as
    select [i] as antecedent, [-1] as consequent, 1000 as n, 10 as n_a, 10 as n_b, 5 as n_ab
    from range(1000000000) as rules(i);
    create view rules as
    select [i // 400] as antecedent, [i % 400] as consequent, 1000 as n, 10 as n_a, 10 as n_b, 5 as n_ab
    from range(160000) as rules(i)
''')
shape = {"con": con, "basket": "basket", "item": "item"}
calls = [
    lambda: rulesql.mine("endless", **shape),
    lambda: rulesql.mine("sales", min_count=1, max_len=4, **shape),
    lambda: rulesql.mine("sales", order_by="ip3e", top=10**9, **shape),
    lambda: rulesql.mine("sales", customer="half", time="basket", within=500, max_len=2, **shape),
    lambda: rulesql.itemsets("sales", min_count=1, **shape),
    lambda: rulesql.discover("endless", **shape),
    lambda: rulesql.compare("sales", between="half", min_count=1, **shape),
    lambda: rulesql.rescore("rules", "sales", by="store", max_rules=10**9, **shape),
    lambda: rulesql.recommend("rules", "sales", top=400, **shape),
    lambda: rulesql.hit_rate("rules", "sales", top=400, **shape),
    lambda: rulesql.counter_examples((1, 2), "endless", **shape),
    lambda: rulesql.prune("endless_rules", con=con),
    lambda: rulesql.best_first("endless_rules", con=con),
    lambda: rulesql.to_mlxtend("endless_rules", con=con),
    lambda: rulesql.report("endless_rules", sys.argv[1], con=con),
]
for number, call in enumerate(calls):
    try:
        call()
    except rulesql.LimitError as error:
        assert "memory_limit" in str(error), error
    else:
        sys.exit(f"call {number} was not refused")
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_every_operation_is_refused_within_bounds(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "page.html"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[-1]) < 1200  # megabytes, of which the libraries and the compiler take half
