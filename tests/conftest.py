import gc
import os

from hypothesis import HealthCheck, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for name in ("MLFLOW_TRACKING_URI", "OPENAI_API_KEY", "LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
    os.environ.pop(name, None)
# Tests run make themselves, and must not inherit the options of the one that started them.
for name in ("ARGS", "MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """With every library loaded, Python's usual collections would look through millions of objects again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
