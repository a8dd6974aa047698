import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.analysis.call_sites import find_calls

_KEYLESS = ("ChatBedrock", "ChatBedrockConverse", "ChatOllama", "ChatVertexAI")
_MAKERS = (
    *"AzureChatOpenAI ChatAnthropic ChatCohere ChatDeepSeek ChatFireworks ChatGoogleGenerativeAI ChatGroq".split(),
    *("ChatMistralAI", "ChatOpenAI", "ChatTogether", "ChatXAI", "init_chat_model", *_KEYLESS),
)
_MODEL = re.compile(r"model(?:_name|_id)?|\w*deployment\w*")
_CREDENTIAL = re.compile(r"\w*(?:api_key|token_provider|ad_token|credentials?|client)")
_KEYLESS_PROVIDER = re.compile(r"""['"](?:ollama|bedrock|google_vertexai)""")
_FALLBACK = re.compile(
    r"(?:\bor|\bis (?:not )?None\s+else|\bif \w+\s+else|\bif (?:not (\w+)|(\w+) is None):\s*(?:\1|\2) =)[\s(]*\Z"
)
_LOOK_AHEAD = 40
_EXAMPLE = """
    from langchain_openai import ChatOpenAI

    def create_model(settings):
        return ChatOpenAI({})
"""


@file_rule(
    names=_MAKERS,
    severity="error",
    summary="A chat model is made without its model's name or its key.",
    explanation="""
        The library then takes them from the environment or its own defaults, so the code doesn't say which model runs,
        or on whose account. A fallback for a model that can be passed in, as in `model or ChatOpenAI(...)`, is fine.
        So are `**settings`, `configurable_fields`, and no key for a provider that has none.
    """,
    bad=_EXAMPLE.format("model=settings.model"),
    good=_EXAMPLE.format("model=settings.model, api_key=settings.api_key"),
    enforces=prompt_clause("03-a-model-must-be-configured-explicitly"),
    needs="declared",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for site in find_calls(context.unit.world, [path], _MAKERS):
        made, place = site.result, site.place
        is_fallback = _FALLBACK.search(place.file.text, max(0, place.start - 200), place.start)
        is_set_per_call = "configurable_fields" in place.file.text[place.start : place.end + _LOOK_AHEAD]
        if (made.name or "").startswith("langchain") and made.complete and not (is_fallback or is_set_per_call):
            needs_key = site.name not in _KEYLESS and not _KEYLESS_PROVIDER.search(place.text)
            missing = [] if made.positional or any(map(_MODEL.fullmatch, made.keywords)) else ["`model`"]
            missing += ["`api_key`"] if needs_key and not any(map(_CREDENTIAL.fullmatch, made.keywords)) else []
            if missing:
                message = f"`{site.name}` is given no {' and no '.join(missing)}."
                yield Finding(place, message, "Pass what it needs from the settings that the entry point has read.")
