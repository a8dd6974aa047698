"""The prompts that a module writes out as strings."""

from collections.abc import Iterator

from agentme_tools.conventions import name_words
from agentme_tools.files.text import Place
from agentme_tools.source import syntax
from agentme_tools.source.modules import Module

PROMPT_SIGNS = r"(?i)prompt|instructions|SystemMessage|HumanMessage"
"""A module without one of these has none."""

_PROMPT_WORDS = frozenset({"prompt", "prompts", "instructions"})
_TAKERS = ("PromptTemplate", "SystemMessage", "HumanMessage", "from_template", "from_messages")


def prompt_literals(module: Module) -> Iterator[tuple[Place, str]]:
    """Each string that is named as a prompt, or given to what takes one, with its text."""
    holders: list[object] = []
    for record in syntax.walk(module.facts.body):
        match record:
            case syntax.Assign(targets=[target, *_]) if _is_prompt_name(module.file.text[target.start : target.end]):
                holders.append(record.value)
            case syntax.Argument(keyword=str(keyword)) if _is_prompt_name(keyword):
                holders.append(record.value)
            case syntax.Chain():
                names = (
                    getattr(part, "id", None) or getattr(part, "name", "") for part in (record.base, *record.links)
                )
                holders += (call for name, call in zip(names, record.links, strict=False) if name in _TAKERS)
    for record in dict.fromkeys(syntax.walk(holders)):
        match record:
            case syntax.Constant(value=str(text)):
                yield Place(module.file, record.start, record.end), text
            case syntax.FString(parts=parts):
                text = "".join(part if isinstance(part, str) else "{}" for part in parts)
                yield Place(module.file, record.start, record.end), text


def _is_prompt_name(name: str) -> bool:
    return not _PROMPT_WORDS.isdisjoint(name_words(name))
