import gc
import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("RULESQL_DATA"):
        pytest.skip("set RULESQL_DATA to the folder of public data sets")
    return Path(os.environ["RULESQL_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and child processes would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Most objects are imported code by now. Searching them for garbage again and again slows every test."""
    gc.freeze()
    gc.set_threshold(20_000)
