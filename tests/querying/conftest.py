from tests.querying.engines import asking  # noqa: F401
