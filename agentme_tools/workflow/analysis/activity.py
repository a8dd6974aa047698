"""What a node works with: models, agents, outside systems, or nothing but its state."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import limits
from agentme_tools.workflow.analysis.chat_models import (
    MODEL_METHODS,
    Kind,
    Runnable,
    called_method,
    made_kind,
    runnables_in,
)
from agentme_tools.workflow.model.effects import Call
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Behaviour

ASKING = ("ask_judge", "aask_judge")
CONSOLE_METHODS = frozenset({"debug", "info", "warning", "error", "exception", "critical"})
_IN_A_THREAD = ("to_thread", "run_in_executor", "run_sync", "submit")
_SDK_METHODS = ("create", "parse", "completion", "acompletion", "generate_content")
_SDK_CALL = re.compile(
    r"(?:openai\..*\.(?:completions|responses)|anthropic\..*\.messages)\.(?:create|parse)$|litellm\.a?completion$|"
    r"google\..*\.generate_content$"
)
_HINTS = (*(f".{method}(" for method in sorted(INVOKING_METHODS)), "ask_judge")
_SDK_SIGNS = ("completions.", "messages.create", "responses.create", "litellm", "generate_content")
_OUTSIDE_SYSTEMS = frozenset(
    """aiohttp arxiv asyncpg boto3 ddgs duckduckgo_search elasticsearch ftplib googleapiclient grpc httpx imaplib
    paramiko psycopg psycopg2 pymongo pymysql redis requests serpapi slack_sdk smtplib socket sqlalchemy sqlite3 stripe
    subprocess tavily twilio urllib3 wikipedia yfinance""".split()
)
_MAY_REACH_OUT = frozenset({"asyncio", "concurrent", "http", "importlib", "multiprocessing", "threading"})
_COMPUTING = re.compile(
    r"(?:langchain(?:_core)?\.(?:messages|documents|prompts)|langgraph\.types|pydantic|numpy|loguru)\."
)
_NO_MODEL = re.compile(r"tool|agent|graph|workflow|retriev|search|http|session", re.IGNORECASE)
_RUNS_AN_AGENT = re.compile(
    r"[\w.]*agent(?:\w*\.a?(?:run|invoke|stream|call|chat|execute|ask|query)\w*|(?<!get_agent))\(", re.IGNORECASE
)
_CONTENT = re.compile(r"\)?\.content\b")
_CALLS_ITS_ARGUMENT = ("map", "filter", "reduce", "starmap")


class Use(NamedTuple):
    runnable: Runnable
    place: Place

    @property
    def kind(self) -> Kind:
        return self.runnable.kind


class Activity:
    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour

    @cached_property
    def uses(self) -> list[Use]:
        """What it invokes, or is."""
        behaviour = self._behaviour
        if behaviour.kind == "tool node":
            return [Use(Runnable("tool", (behaviour.shape,)), behaviour.place)]
        if not behaviour.followed:
            return [Use(each, behaviour.place) for each in runnables_in(behaviour.shape)]
        wanted = {*INVOKING_METHODS, *ASKING, *_SDK_METHODS, *_IN_A_THREAD}
        # A provider's methods have common names, so helpers are followed for them only on a sign in the node's file.
        uses_sdk = behaviour.definition and behaviour.project.mentions(behaviour.definition.place.path, _SDK_SIGNS)
        calls = behaviour.calls(wanted, hints=(*_HINTS, *_SDK_METHODS) if uses_sdk else _HINTS)
        return [Use(each, call.place) for call in calls for each in _invoked_by(call)]

    def first(self, *kinds: Kind) -> Use | None:
        return next((use for use in self.uses if use.kind in kinds), None)

    @cached_property
    def may_run_given_agent(self) -> bool:
        """As `self.agent.run(task)` may, where the agent is passed in."""
        known = {use.place for use in self.uses}
        calls = (call for call in self._behaviour.calls(None, hints=()) if call.place not in known)
        return any(_RUNS_AN_AGENT.match(each.place.text) and each.callee.kind == "unknown" for each in calls)

    @cached_property
    def reach(self) -> str:
        """Besides `uses`: `outside` if it calls another system, `inside` if it only computes, else `unknown`."""
        if not self._behaviour.followed:
            return "unknown"
        known = {use.place for use in self.uses if use.kind in ("model", "plain")}
        files: set[Path] = set()
        for call in self._behaviour.calls(None):
            files.add(call.place.path)
            if len(files) > limits.FILES_PER_ACTIVITY:
                return "unknown"
            reaches = {"inside"} if call.place in known else {_reach_of(each, call) for each in call.callee.options}
            if reaches != {"inside"}:
                return "outside" if "outside" in reaches else "unknown"
        return "inside"


def _invoked_by(call: Call) -> Iterator[Runnable]:
    if call.name in ASKING:
        model = call.positional[0] if call.positional else call.keywords.get("model")
        if model and call.callee.is_from("agentme_tools", *ASKING):
            yield from (each._replace(kind="model") for each in runnables_in(model))
    elif call.name in _IN_A_THREAD:
        for method in call.positional[:2]:
            if method.step in INVOKING_METHODS and method.parent:
                yield from runnables_in(method.parent)
    elif call.name in _SDK_METHODS:
        steps = [each.step for each in call.callee.ancestry()]
        if _SDK_CALL.match(call.callee.name or "") or steps[1:3] == ["completions", "chat"]:
            yield Runnable("model", (call.callee,))
    elif call.receiver and call.callee.kind != "function":
        for each in runnables_in(call.receiver):
            is_model = each.kind == "unknown" and not each.trail[1:] and _is_a_chat(call)
            yield each._replace(kind="model") if is_model else each


def _is_a_chat(call: Call) -> bool:
    """Whether something unknown is sent a list of messages, or has the `content` of its reply read."""
    if call.name not in ("invoke", "ainvoke") or _NO_MODEL.search(call.place.text.partition("(")[0]):
        return False
    sent = call.positional[0].elements if call.positional else []
    return bool(_CONTENT.match(call.place.file.text, call.place.end)) or any(
        each.shape.is_from("langchain_core", "HumanMessage()", "SystemMessage()") for each in sent
    )


def _reach_of(callee: Shape, call: Call) -> str:
    if callee.kind in ("function", "class"):
        return "inside" if callee.kind == "class" or _is_followed(call) else "unknown"
    if call.name in _CALLS_ITS_ARGUMENT and call.positional and call.positional[0].kind != "external":
        return "unknown"
    if made_kind(call.result) in ("model", "plain") or callee.step in MODEL_METHODS:
        return "inside"
    *_, root = lineage = list(callee.ancestry())
    if name := next((each.name for each in lineage if each.name), None):
        package = name.partition(".")[0]
        if package in _OUTSIDE_SYSTEMS or name.startswith("urllib.request."):
            return "outside"
        is_standard = package in sys.stdlib_module_names and package not in _MAY_REACH_OUT
        return "inside" if is_standard or _COMPUTING.match(name) else "unknown"
    if callee.step in INVOKING_METHODS or root is callee:
        return "unknown"
    is_data = root.kind in ("state", "constant", "text", "number", "bool", "dict", "list", "tuple", "set")
    return "inside" if is_data else "unknown"


def _is_followed(call: Call) -> bool:
    """Not where the function is abstract, or the calls go too deep."""
    return not any((maker := called_method(each)) and maker.kind == "function" for each in call.result.options)
