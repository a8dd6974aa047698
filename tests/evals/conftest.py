from tests.support.case_clock import clock  # noqa: F401
from tests.support.eval_project import project  # noqa: F401
from tests.support.mlflow_store import patient  # noqa: F401
