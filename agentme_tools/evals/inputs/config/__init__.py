"""`evaluators.yaml`. Its modules import pydantic and a YAML parser, so this one imports none of them."""

from pathlib import Path

CONFIG_FILE = "evaluators.yaml"
EDITOR_SCHEMA = Path(__file__).with_name("evaluators.schema.json")
"""Generated from the models by `python -m agentme_tools.evals.inputs.config.editor_schema`."""
