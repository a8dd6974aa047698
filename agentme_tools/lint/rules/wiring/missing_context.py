from collections.abc import Iterator

from agentme_tools.errors import did_you_mean, typo_of
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, called_at, definition_of
from agentme_tools.workflow.analysis.records import constructor_of
from agentme_tools.workflow.analysis.result_types import Type
from agentme_tools.workflow.analysis.runtime_parts import ABSENT, misreads_of_config, misreads_of_part
from agentme_tools.workflow.model.known import THREAD_KEYS
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation

_EXAMPLE = """
        from dataclasses import dataclass

        @dataclass
        class shop_context:
            shipping: int = 5

        def price_step(state, runtime):
            return {"total": 40 + runtime.context.shipping}

        builder = StateGraph(order_state, context_schema=shop_context)
        graph = builder.add_node(price_step).add_edge(START, "price_step").compile()
"""


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph is run without the context, or the key of `configurable`, that it reads.",
    explanation="""
        Without `context=`, `runtime.context` is `None`, even if every field of the `context_schema` has a default,
        and whatever the config holds. A graph that is invoked inside a node or a tool inherits its caller's.

        A dict that is passed as the context gives the keywords of a dataclass or a pydantic `context_schema`, so it
        needs each field that has no default. A dataclass refuses any other key. A pydantic model drops it, which is a
        warning unless it looks like a slip for a field that is left out.

        The rule is silent where the code tests for `None` first. It is a warning where a handler catches the error,
        and where the call is in a function that a node of another graph might call.
    """,
    bad=f"{_EXAMPLE}        graph.invoke({{}})",
    good=f"{_EXAMPLE}        graph.invoke({{}}, context=shop_context())",
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    call = invocation.use
    if call.name in INVOKING_METHODS and call.complete:
        yield from _missing_keys(invocation)
        given = call.keywords.get("context")
        yield from _unfit_context(invocation, given) if given else _missing_context(invocation)


def _unfit_context(invocation: Invocation, given: Shape) -> Iterator[Finding]:
    declared = invocation.outline.context_schema
    dicts = [option for option in given.so_far.options if option.kind == "dict"] if declared else []
    schema = schema_of(declared) if declared and dicts else None
    if not (schema and (constructor := constructor_of(schema))) or invocation.use.expects_error:
        return
    raises = f"That raises {'TypeError' if schema.kind == 'dataclass' else 'ValidationError'}."
    for option in dicts:
        keys = {key.text: key.place for key, _ in option.entries if key.text}
        left_out = [name for name in constructor.accepted if name not in keys]
        slips = {key: typo_of(key, left_out) for key in keys if key not in constructor.accepted}
        for key, meant in slips.items():
            is_fatal = constructor.refuses_others or (option.complete and meant in constructor.required)
            yield Finding(
                keys[key],
                f"The context has `{key}`, which `{schema.name}` doesn't declare. "
                + (raises if is_fatal else "pydantic drops it silently."),
                f"Declare the field, or leave it out.{did_you_mean(key, left_out)}",
                [*called_at(invocation, keys[key]), *definition_of(schema)],
                None if is_fatal or meant else "warning",
            )
        missing = [name for name in constructor.required if name in left_out and name not in slips.values()]
        if missing and option.complete and not (option.carries_state or option.is_filled_elsewhere):
            yield Finding(
                invocation.use.argument_place(None, "context"),
                f"The context lacks `{'`, `'.join(missing)}`, for which `{schema.name}` has no default. {raises}",
                f"Pass {'them' if missing[1:] else 'it'}, or declare a default.",
                definition_of(schema),
            )


def _missing_keys(invocation: Invocation) -> Iterator[Finding]:
    parts = [*invocation.configs, *filter(None, (config.get("configurable") for config in invocation.configs))]
    if any(part.kind != "dict" or not part.complete or part.is_filled_elsewhere for part in parts):
        return
    keys = [*THREAD_KEYS, *(key.text for part in parts for key, _ in part.entries if key.text)]
    given = Type("dict", "`configurable`", (), dict.fromkeys(keys), is_closed=True)
    for behaviour in invocation.outline.callbacks:
        for read in misreads_of_config(behaviour, given):
            if read.given is given and read.cause == "member" and read.raises and not invocation.inside_node:
                is_sure = invocation.use.in_script and not read.use.in_try and read.use.guard <= behaviour.shape.guard
                yield Finding(
                    invocation.place,
                    f"This call's config has no `{read.member}`, so reading it from `configurable` raises KeyError.",
                    f'Pass `{{"configurable": {{"{read.member}": ...}}}}`.{did_you_mean(str(read.member), keys)}',
                    [Related(read.place, "it is read here")],
                    None if is_sure else "warning",
                )


def _missing_context(invocation: Invocation) -> Iterator[Finding]:
    call = invocation.use
    reads = [misread.use for misread in misreads_of_part(invocation.outline, "context", ABSENT)]
    if not reads or invocation.may_be_nested:
        return
    schema = invocation.outline.context_schema
    yield Finding(
        call.place,
        "This call passes no `context`, so `runtime.context` is `None`, and reading from it raises an error.",
        f"Pass `context={(schema and schema.class_name) or 'Context'}(...)`.",
        [Related(place, "it is read here") for place in dict.fromkeys(read.place for read in reads)],
        None if call.in_script and not all(read.in_try for read in reads) else "warning",
    )
