from tests.support.mlflow_store import mlflow_store, patient  # noqa: F401
