"""Reading a row's `turns`, `given` and `expected_tools`, and saying what is wrong with them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.row import Given, Turn

EXPECTED_KEYS = ("expected", "expected_output", "expected_label")
_GIVEN_KEYS = ("context", "config", "tools")


def is_conversation(fields: Mapping[str, Any]) -> bool:
    """Beside an `input`, a `turns` that holds no turns is a field of the user's own, such as a count."""
    turns = fields.get("turns")
    if fields.get("input") is None:
        return turns is not None
    return isinstance(turns, list) and any(isinstance(turn, dict) and {"input", "resume"} & set(turn) for turn in turns)


def has_given(fields: Mapping[str, Any], schema_keys: Collection[str]) -> bool:
    """A `given` that the schema declares, and that has none of our keys, is a field of the user's own."""
    given = fields.get("given")
    has_our_keys = isinstance(given, dict) and any(key in given or did_you_mean(key, given) for key in _GIVEN_KEYS)
    return given is not None and (has_our_keys or is_conversation(fields) or "given" not in schema_keys)


def is_given_a_column(rows: Sequence[Mapping[str, Any]]) -> bool:
    """Whether an undeclared `given` is the user's own: several rows have one, of one type, and none is like ours."""
    values = [fields["given"] for fields in rows if fields.get("given") is not None]
    is_ours = any(is_conversation(fields) or has_given(fields, ["given"]) for fields in rows)
    return len(values) > 1 and len(set(map(type, values))) == 1 and not is_ours


def read_turns(turns: list[dict[str, Any]]) -> tuple[Turn, ...]:
    return tuple(
        Turn(
            input=turn["resume"] if "resume" in turn else turn["input"],
            resumes="resume" in turn,
            expected=next((turn[key] for key in EXPECTED_KEYS if key in turn), None),
            has_expected=any(key in turn for key in EXPECTED_KEYS),
        )
        for turn in turns
    )


def read_given(given: Mapping[str, Any]) -> Given:
    return Given(context=given.get("context"), config=given.get("config") or {}, tools=given.get("tools") or {})


def turn_problems(fields: Mapping[str, Any]) -> Iterator[str]:
    for key in ("input", *EXPECTED_KEYS):
        if fields.get(key) is not None:
            yield f"The row has both `turns` and `{key}`. Move `{key}` into a turn."
    turns = fields["turns"]
    if not isinstance(turns, list) or not turns:
        yield f'`turns` is {show(turns)}. Write a list of turns, such as [{{"input": "Hello", "expected": "Hi"}}].'
        return
    for index, turn in enumerate(turns):
        place = f"turns[{index}]"
        if not isinstance(turn, dict):
            yield f'`{place}` is {show(turn)}. Write an object, such as {{"input": "Hello"}}.'
            continue
        yield from _unknown_keys(place, turn, ("input", "resume", "expected"), also=EXPECTED_KEYS)
        if "input" in turn and "resume" in turn:
            yield f"`{place}` has both `input` and `resume`. Make them two turns."
        elif "input" not in turn and "resume" not in turn:
            yield f"`{place}` has neither `input` nor `resume`. Add what the target is sent."
        if sum(key in turn for key in EXPECTED_KEYS) > 1:
            yield f"`{place}` gives `expected` under two names. Keep one."


def given_problems(given: Any) -> Iterator[str]:
    if not isinstance(given, dict):
        yield (
            f"`given` is {show(given)}. Write an object with `context`, `config` or `tools` or, "
            "if this is a field of your own, list it under `properties` in the schema."
        )
        return
    yield from _unknown_keys("given", given, _GIVEN_KEYS)
    for key in _GIVEN_KEYS:
        if not isinstance(given.get(key), dict | None):
            yield f"`given.{key}` is {show(given[key])}. Write an object."
    if isinstance(given.get("config"), dict):
        yield from config_problems(given["config"], "given.config")
    if isinstance(given.get("tools"), dict):
        for name, result in given["tools"].items():
            yield from _result_problems(f"given.tools.{name}", result, may_be_series=True)


def config_problems(config: Mapping[str, Any], place: str) -> Iterator[str]:
    for key, kind, wanted in (
        ("configurable", Mapping, "an object"),
        ("metadata", Mapping, "an object"),
        ("tags", list, "a list"),
        ("recursion_limit", int, "a whole number"),
    ):
        if key in config and not isinstance(config[key], kind):
            yield f"`{place}.{key}` is {show(config[key])}. Write {wanted}."
    configurable = config.get("configurable")
    if "thread_id" in config or (isinstance(configurable, Mapping) and "thread_id" in configurable):
        yield f"`{place}` sets `thread_id`. Leave it out: each case gets a thread of its own, which no other sees."


def expected_tool_problems(entries: Any) -> Iterator[str]:
    if not isinstance(entries, list) or not all(isinstance(entry, str | dict) for entry in entries):
        yield f'`expected_tools` is {show(entries)}. Write a list of names, such as ["first", "second"].'
        return
    for index, entry in enumerate(entries):
        if isinstance(entry, dict):
            place = f"expected_tools[{index}]"
            yield from _unknown_keys(place, entry, ("name", "args"))
            if not isinstance(entry.get("name"), str):
                yield f'`{place}` has no `name`. Write {{"name": "find_order", "args": {{"id": 1}}}}.'
            if not isinstance(entry.get("args"), dict | None):
                yield f"`{place}.args` is {show(entry['args'])}. Write an object of the arguments to check."


def _result_problems(place: str, result: Any, *, may_be_series: bool) -> Iterator[str]:
    if not isinstance(result, dict):
        return
    if "$results" in result or "$raises" in result:
        if len(result) > 1:
            yield f"`{place}` has other keys beside `$results` or `$raises`. Each of these stands alone."
        elif not isinstance(result.get("$raises", ""), str):
            yield f"`{place}.$raises` is {show(result['$raises'])}. Write the error's message."
        elif "$results" in result and not (may_be_series and isinstance(result["$results"], list)):
            yield f"`{place}.$results` is {show(result['$results'])}. Write one list, with a result for each call."
        else:
            for index, item in enumerate(result.get("$results", ())):
                yield from _result_problems(f"{place}.$results[{index}]", item, may_be_series=False)
        return
    for key in result:
        if key.lower().startswith(("$result", "$rais", "$error")):
            yield f"`{place}` has the key {show(key)}. Write `$results` or `$raises`."


def _unknown_keys(
    place: str, found: Mapping[str, Any], known: Collection[str], also: Collection[str] = ()
) -> Iterator[str]:
    for key in found:
        if key not in known and key not in also:
            advice = did_you_mean(key, known) or f" It may have {', '.join(f'`{name}`' for name in known)}."
            yield f"`{place}` has the key {show(key)}, which means nothing there.{advice}"
