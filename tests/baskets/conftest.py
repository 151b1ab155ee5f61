from tests.mining.conftest import con, mine  # noqa: F401
