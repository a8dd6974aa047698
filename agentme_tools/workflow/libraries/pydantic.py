"""pydantic's models and settings."""

from agentme_tools.interpret.context import Context
from agentme_tools.interpret.library import Library

LIBRARY: Library[Context] = Library()
LIBRARY.class_kinds.add(["pydantic.BaseModel"], "record")
LIBRARY.class_kinds.add(["pydantic.BaseSettings", "pydantic_settings.BaseSettings"], "settings")
LIBRARY.class_kinds.add(["*.Field()", "attr*.field()"], "field")
LIBRARY.synonyms |= {
    "dict": "_asdict",
    "model_dump": "_asdict",
    "model_copy": "copy",
    "model_fields": "__dataclass_fields__",
    "model_post_init": "__post_init__",
    **dict.fromkeys(("model_config", "model_dump_json", "model_extra", "model_fields_set"), "__dict__"),
    **dict.fromkeys(("model_construct", "model_json_schema", "model_validate", "model_validate_json"), "__class__"),
}
