"""Telling what a node invokes: a chat model, an agent, a tool, or something that can't be told."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentme_tools.conventions import name_words
from agentme_tools.interpret import classes, limits
from agentme_tools.interpret.context import Function
from agentme_tools.interpret.objects import Instance
from agentme_tools.interpret.values import Unknown
from agentme_tools.workflow.model.schema import union_members
from agentme_tools.workflow.model.shapes import Shape

Kind = Literal["model", "deep agent", "other agent", "tool", "graph", "plain", "unknown"]

_MODEL_CLASS = re.compile(
    r"(?:Azure)?Chat(?!Prompt|Message|Generation|Result|Session)[A-Z]\w*|\w*Chat(?:Completions)?Model|\w+LLM|"
    r"(?:Azure)?OpenAI|BaseChatOpenAI|BaseLanguageModel|LanguageModelLike|init_chat_model"
)
MODEL_METHODS = ("bind_tools", "with_structured_output")
_CHAINING_METHODS = ("pipe", "with_fallbacks")
_CONFIGURING_METHODS = frozenset(
    "bind configurable_alternatives configurable_fields with_config with_listeners with_retry with_types".split()
)
_OTHER_AGENTS = frozenset({"create_react_agent", "create_agent", "AgentExecutor", "initialize_agent"})
_NO_CHAT = frozenset({"embed", "embedding", "embeddings", "rerank", "reranker", "ml", "data"})
_PROMPT = re.compile(r"^langchain.*PromptTemplate")


class Runnable(NamedTuple):
    kind: Kind
    trail: tuple[Shape, ...]
    """From what is invoked back to what it was made from."""
    is_made_here: bool = False
    """`origin` is the call that makes it, and not a parameter whose type or name tells."""

    @property
    def origin(self) -> Shape:
        return self.trail[-1]


def runnables_in(shape: Shape, trail: tuple[Shape, ...] = ()) -> Iterator[Runnable]:
    """What each alternative of a value is, and each link of a `prompt | model | parser` chain."""
    for option in shape.options:
        yield from _runnables(option, (*trail, option))


def _runnables(shape: Shape, trail: tuple[Shape, ...]) -> Iterator[Runnable]:
    method = called_method(shape)
    if len(trail) > limits.CHAIN_LINKS:
        yield Runnable("unknown", trail)
    elif shape.step == "BitOr" and shape.parent:
        # What a prompt is piped into is a model.
        follows_prompt = bool(_PROMPT.search(shape.parent.name or ""))
        yield from runnables_in(shape.parent, trail)
        for each in (found for link in shape.positional for found in runnables_in(link, trail)):
            is_model = follows_prompt and each.kind == "unknown" and each.origin.kind == "unknown"
            yield each._replace(kind="model") if is_model else each
    elif shape.step in ("await", "with") and shape.parent:
        yield from runnables_in(shape.parent, trail)
    elif method and method.parent and method.step in MODEL_METHODS:
        yield from (each._replace(kind="model") for each in runnables_in(method.parent, trail))
    elif method and method.parent and (method.step in _CONFIGURING_METHODS or method.step in _CHAINING_METHODS):
        for link in (method.parent, *(shape.positional if method.step == "pipe" else ())):
            yield from runnables_in(link, trail)
    elif kind := made_kind(shape):
        yield Runnable(kind, trail, is_made_here=True)
    elif shape.constant is not None:
        yield Runnable("model" if _is_declared_model(shape) else "unknown", trail)


def called_method(shape: Shape) -> Shape | None:
    """The `a.method` of a value that is `a.method(...)`."""
    return shape.parent if shape.step == "()" else None


def made_kind(shape: Shape) -> Kind | None:
    value = shape.value
    if shape.kind == "graph":
        return "graph"
    if isinstance(value, Function):
        is_tool = any((each.name or "").removesuffix("()").endswith(".tool") for each in value.decorators)
        return "tool" if is_tool else "unknown"
    if isinstance(value, Instance):
        bases = (each.name for each in classes.lineage(value.owner) if isinstance(each, Unknown) and each.name)
        return next((kind for base in bases if (kind := _kind_by_maker(base)) in ("model", "tool")), "unknown")
    name = shape.name or ""
    return _kind_by_maker(name[:-2]) if name.endswith("()") and name.count("(") == 1 else None


def _kind_by_maker(dotted: str) -> Kind | None:
    package, last = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if package == "deepagents":
        return "deep agent" if last.endswith("create_deep_agent") else None
    if "langchain" not in package and package not in ("langgraph", "agentme_tools"):
        return None
    if _MODEL_CLASS.fullmatch(last):
        return "model"
    if any(part in _OTHER_AGENTS for part in dotted.split(".")):
        return "other agent"
    if re.search(r"Prompt\w*Template|OutputParser|RunnablePassthrough$", dotted):
        return "plain"
    return "tool" if re.search(r"\.tools\.|Tool(?:Node)?\b|Retriever|Tavily", dotted) else None


def is_model_type(annotation: Shape) -> bool:
    members = [each for each in union_members(annotation) if each.constant is not None]
    return bool(members) and all(_kind_by_maker(each.name or "") == "model" for each in members)


def _is_declared_model(shape: Shape) -> bool:
    """By a parameter's type, that of the factory which was called for it, or else its name."""
    source = called_method(shape) or shape
    if declared := source.annotation:
        if source is not shape and declared.positional:
            declared = declared.positional[-1]
        if is_model_type(declared):
            return True
    if source.step == "get" and shape.positional:
        name = shape.positional[0].text or ""
    elif source.step == "[]" and source.positional:
        name = source.positional[0].text or ""
    else:
        name = source.path[-1] if source.path else source.step or (source.name or "").rpartition(".")[2]
    words = name_words(name.removesuffix("_factory"))
    words = words[: words.index("with")] if "with" in words else words
    is_model_name = words[-1:] in (["llm"], ["model"], ["chat"]) or words[-2:] == ["llm", "client"]
    return is_model_name and _NO_CHAT.isdisjoint(words)
