"""pydantic's models and settings."""

from agentme_tools.interpret.context import Context
from agentme_tools.interpret.library import Library

LIBRARY: Library[Context] = Library()
LIBRARY.class_kinds.add(["pydantic.BaseModel"], "record")
LIBRARY.class_kinds.add(["pydantic.BaseSettings", "pydantic_settings.BaseSettings"], "settings")
