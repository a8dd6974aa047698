import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    checkpointer_of,
)
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow

_MODEL = "a chat model"
_OUTSIDE_OBJECTS = {
    "a DataFrame": r"pandas\.(?:\w+\.)*(?:DataFrame|Series|concat|read_\w+)|polars\.(?:DataFrame|read_\w+)",
    "a database connection": r"(?:sqlite3|aiosqlite|psycopg2?|pymysql|duckdb)\.(?:connect|Connection|Cursor)"
    r"(?:\(\)\.(?:cursor|execute))?|sqlalchemy\.(?:\w+\.)*(?:create_engine|Engine|(?:Async)?Session)",
    "a client": r"(?:httpx|openai|anthropic|pymongo|redis|aiohttp|requests|boto3)\."
    r"(?:Async|Azure)*(?:Client|ClientSession|Session|OpenAI|Anthropic|MongoClient|Redis|client)",
    "a response": r"(?:httpx|requests)\.(?:get|post|put|Response)",
    "an open file": r"builtins\.open|io\.(?:BytesIO|StringIO)",
    "a lock or a queue": r"(?:threading|asyncio|queue)\.(?:R?Lock|Event|Semaphore|Queue)",
    "a logger": r"logging\.(?:getLogger|Logger)",
    "an image": r"PIL\.Image\.(?:open|new|Image)",
    _MODEL: r"langchain\w*\.(?:\w+\.)*(?:init_chat_model|BaseChatModel|(?:Azure)?Chat(?!Prompt|Mess|Gen|Res)\w+)",
    "a function": r"(?:typing|collections\.abc)\.Callable(?:\[\])?",
}
_KINDS = {"function": "a function", "generator": "a generator", "graph": "a compiled graph", "class": "a class"}
_DUMPING_METHODS = ("model_dump", "dict", "_asdict", "get_secret_value")


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A checkpointed state holds something that can't be serialised.",
    explanation="""
        A checkpointer stores the state with msgpack after every step. Plain data, pydantic models, dataclasses, Enums,
        dates and paths are fine. An object of a plain class, a function, a client, a connection or a DataFrame raises
        TypeError. Such things belong in `runtime.context`, or in a key that is an `UntrackedValue`.

        It is a warning where only the key's declared type tells, and for a chat model, which is stored with its API
        key or not at all. The rule is silent where the checkpointer has a `serde` of its own.
    """,
    bad="""
        class Quote:
            total = 40

        class quote_state(TypedDict):
            quote: Quote

        builder = StateGraph(quote_state)
        builder.add_node("quote_step", lambda state: {"quote": Quote()})
        builder.add_edge(START, "quote_step")
        builder.compile(InMemorySaver()).invoke({}, {"configurable": {"thread_id": "1"}})
    """,
    good="""
        class Quote(TypedDict):
            total: int

        class quote_state(TypedDict):
            quote: Quote

        builder = StateGraph(quote_state)
        builder.add_node("quote_step", lambda state: {"quote": Quote(total=40)})
        builder.add_edge(START, "quote_step")
        builder.compile(InMemorySaver()).invoke({}, {"configurable": {"thread_id": "1"}})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    given = filter(None, map(checkpointer_of, workflow.compilations))
    saver = next((option for shape in given for option in shape.options if _uses_msgpack(option)), None)
    if saver is None:
        return
    fields = {key: declared[0] for key, declared in context.shared(Channels, workflow).fields.items()}
    tracked = {key: field for key, field in fields.items() if not any(map(_is_untracked, field.metadata))}
    values = [(write.key, write.place, write.value) for node in workflow.nodes for write in node.behaviour.writes]
    related = [Related(saver.place, "the checkpointer")]
    cure = "Store plain data, or pass it in `runtime.context`."
    for key, field in tracked.items():
        written = ((place, value) for name, place, value in values if name == key)
        place, what = next(((place, what) for place, value in written if (what := _in_value(value))), (None, None))
        if place and what:
            message = f"This puts {what} in `{key}`, which the checkpointer can't serialise."
            yield Finding(
                place, message, cure, related, "warning" if what == _MODEL or field.reducer == "other" else None
            )
        elif what := next(filter(None, map(_in_type, field.types)), None):
            message = f"`{key}` is declared to hold {what}, which the checkpointer can't serialise."
            yield Finding(field.place, message, cure, related, "warning")


def _uses_msgpack(saver: Shape) -> bool:
    made = [step for step in saver.ancestry() if step.step == "()"]
    has_own_serde = any(step.argument(None, "serde", "**") for step in made)
    return not has_own_serde and any((step.name or "").startswith("langgraph.checkpoint.") for step in made)


def _is_untracked(channel: Shape) -> bool:
    return "UntrackedValue" in (channel.name or "") or channel.kind in ("object", "class")


def _in_value(value: Shape) -> str | None:
    """What can't be serialised in a value, its items or its entries."""
    pending, seen = list(value.options), set[object]()
    for shape in pending:
        if shape.value in seen:
            continue
        seen.add(shape.value)
        if shape.kind in _KINDS:
            return _KINDS[shape.kind]
        if what := _named(shape, "()") or (shape.kind == "object" and _plain_class(shape)):
            return what
        inner = [*(item.shape for item in shape.elements if not item.spread), *(held for _, held in shape.entries)]
        pending += [option for part in inner for option in part.options]
    return None


def _in_type(hint: Shape) -> str | None:
    if hint.is_from("builtins", "list[]", "dict[]") or hint.is_from("typing", "List[]", "Dict[]", "Sequence[]"):
        return _in_type(hint.positional[-1])
    return _plain_class(hint) if hint.kind == "class" else _named(hint, "")


def _named(shape: Shape, ending: str) -> str | None:
    bare = shape.name.removesuffix(ending) if shape.name and shape.name.endswith(ending) else ""
    return next((what for what, pattern in _OUTSIDE_OBJECTS.items() if re.fullmatch(pattern, bare)), None)


def _plain_class(shape: Shape) -> str | None:
    schema = schema_of(shape)
    is_plain = schema and schema.kind == "class" and schema.complete and not schema.is_decorated
    return (
        f"a `{shape.class_name}`"
        if schema
        and is_plain
        and not any(map(schema.defines, _DUMPING_METHODS))
        and not shape.extends("typing", "Protocol")
        else None
    )
