"""An eval's rows: reading them as people save them, and checking them against their schema."""

from agentme_tools.evals.inputs.dataset.folder import SCHEMA_FILE, check_dataset, load_dataset
from agentme_tools.evals.inputs.dataset.inference import infer_schema
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, Dataset, Record

__all__ = [
    "EXPECTED_KEYS",
    "SCHEMA_FILE",
    "Dataset",
    "Record",
    "check_dataset",
    "infer_schema",
    "load_dataset",
]
