"""An estimator whose code has changed never returns its old results."""

import os
import subprocess
import sys

import pytest

from rulesql import DataWarning, InputError, cascade
from rulesql.cascade.code_hash import code_hash
from tests.cascade.support import contents, evaluate, one

SOURCE = """
import functools
import numpy as np
from sklearn.base import BaseEstimator

CUT, SETTINGS, SEEN, N_FITS = 0.0, {"column": 0}, [], 0

@functools.cache
def sign():
    return 1

def above(values, slack=0.0):
    return np.greater(sign() * values, CUT + slack)

class Base(BaseEstimator):
    scale = 1.0
    n_calls = 0

    def predict(self, X):
        return above(self.scale * X[:, SETTINGS["column"]]).astype(dtype=int)

class Mine(Base):
    def fit(self, X):
        global N_FITS
        N_FITS += 1
        Base.n_calls += 1
        SEEN.append("x" in {"x", "y", "z"})
        self.fitted_ = True
        return self
"""


def defined(old="", new=""):
    assert old in SOURCE
    namespace = {"__name__": "mine"}
    exec(SOURCE.replace(old, new), namespace)
    return namespace["Mine"]()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fitted_ = True", "fitted_ = False"),
        ("np.greater", "np.less"),
        ("return 1", "return -1"),
        ("= 0.0, {", "= 0.5, {"),
        ('"column": 0', '"column": 1'),
        ("slack=0.0", "slack=0.1"),
        ("scale = 1.0", "scale = -1.0"),
    ],
)
def test_an_edit_changes_the_hash(old, new):
    assert code_hash(defined(old, new)) != code_hash(defined())


def test_comments_and_docstrings_do_not():
    documented = defined("def fit(self, X):\n", 'def fit(self, X):\n        "Fit."\n\n        # Count.\n')
    assert code_hash(documented) == code_hash(defined())


def test_nor_does_another_process():
    script = f"{SOURCE}\nfrom rulesql.cascade.code_hash import code_hash\nprint(code_hash(Mine()))"
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == code_hash(defined())


def test_an_edited_clusterer_is_refused_until_it_is_dropped(con):
    mine = defined()
    for _ in range(2):  # what it counts of its own calls is no edit
        evaluate(con, clusterers=[mine])
    before, edited = contents(con), defined('"column": 0', '"column": 1')
    with pytest.raises(InputError, match=r"other code.*cascade.drop\(con, 'default', clusterer='Mine'\)"):
        evaluate(con, clusterers=[edited])
    assert contents(con) == before
    cascade.drop(con, "default", clusterer="Mine")
    evaluate(con, clusterers=[edited])
    assert contents(con)["labels"] != before["labels"]


def test_a_clusterer_that_failed_may_be_mended(con):
    with pytest.warns(DataWarning, match="ZeroDivisionError"):
        evaluate(con, clusterers=[defined("fitted_ = True", "fitted_ = 1 / 0")])
    with pytest.warns(DataWarning, match="starts afresh"):
        assert len(evaluate(con, clusterers=[defined()])) == 1
    assert one(con, "select status from cascade_runs") == "complete"
