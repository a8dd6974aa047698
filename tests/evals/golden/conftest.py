from tests.support.golden import golden  # noqa: F401
