from tests.support.eval_project import project  # noqa: F401
