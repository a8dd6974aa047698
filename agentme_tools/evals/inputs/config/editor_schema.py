"""The JSON Schema with which editors complete `evaluators.yaml`. Run this module to write it again."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from agentme_tools.evals.inputs.config import CONFIG_FILE, EDITOR_SCHEMA
from agentme_tools.evals.inputs.config.models import Evaluators


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def render() -> str:
    schema = Evaluators.model_json_schema(schema_generator=_WithoutTitles)
    del schema["properties"]["evaluators"]["items"]["discriminator"]  # a keyword of OpenAPI, not of JSON Schema
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": CONFIG_FILE}, indent=2) + "\n"


if __name__ == "__main__":
    EDITOR_SCHEMA.write_text(render(), encoding="utf-8")
