"""An eval's rows: reading them as people save them, and checking them against their schema."""

from agentme_tools.evals.dataset.inference import infer_schema
from agentme_tools.evals.dataset.loading import SCHEMA_FILE, check_dataset, load_dataset, read_records
from agentme_tools.evals.dataset.rows import EXPECTED_KEYS, Dataset, Record, Row

__all__ = [
    "EXPECTED_KEYS",
    "SCHEMA_FILE",
    "Dataset",
    "Record",
    "Row",
    "check_dataset",
    "infer_schema",
    "load_dataset",
    "read_records",
]
