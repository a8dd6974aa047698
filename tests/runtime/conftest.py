from tests.support.mlflow_store import mlflow_store  # noqa: F401
