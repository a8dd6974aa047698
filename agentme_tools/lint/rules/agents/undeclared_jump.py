import json
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, one_of
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.effects import Write
from agentme_tools.workflow.model.middleware import Hook, Middleware
from agentme_tools.workflow.model.workflow import END


@subject_rule(
    HOSTS,
    severity="error",
    summary="A hook asks for a jump that the agent doesn't make.",
    explanation="""
        A hook leaves the usual order by returning `{"jump_to": "end"}`, `"model"` or `"tools"`, and only to a target
        that its `can_jump_to` lists. Otherwise the model is called all the same, so a guardrail lets everything
        through. `Command(goto=END)` doesn't stop the run either.

        For `after_model` it is a warning, and silent where it works: in the first middleware with that hook, if the
        agent has tools.
    """,
    bad="""
        @before_model
        def refuse(state, runtime):
            return {"messages": [AIMessage("I can't help with that.")], "jump_to": "end"}

        create_agent(model, middleware=[refuse]).invoke(QUESTION)
        assert not model.prompts
    """,
    good="""
        @before_model(can_jump_to=["end"])
        def refuse(state, runtime):
            return {"messages": [AIMessage("I can't help with that.")], "jump_to": "end"}

        create_agent(model, middleware=[refuse]).invoke(QUESTION)
        assert not model.prompts
    """,
    preamble=PREAMBLE,
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    last_to_run = next((entry.part for entry in host.middleware if entry.part.hooks_of("after_model")), None)
    for middleware in (entry.part for entry in host.middleware):
        for hook in (hook for hook in middleware.hooks if hook.body.part == "hook"):
            is_routed = hook.kind == "after_model" and middleware is last_to_run and _may_have_tools(host)
            allowed = None if is_routed else _allowed(middleware, hook)
            for write in hook.body.writes:
                for target in write.value.options if write.key == "jump_to" else ():
                    yield from _of_jump(hook, write, target.text, allowed)
            for way in hook.body.exits:
                if (
                    way.kind == "goto"
                    and way.target.text == END
                    and not way.to_parent
                    and hook.kind.startswith("before")
                ):
                    yield Finding(
                        way.place,
                        f"`{hook.body.name}` goes to `END`, but the agent's own edge runs the model all the same.",
                        'Return `{"jump_to": "end"}`, and declare `can_jump_to=["end"]`.',
                    )


def _may_have_tools(host: Host) -> bool:
    has_wrapper = any(entry.part.hooks_of("wrap_tool_call") for entry in host.middleware)
    return has_wrapper or not host.tools_known or bool(host.tool_names)


def _allowed(middleware: Middleware, hook: Hook) -> list[str] | None:
    """The targets that either flavour of a hook declares, the sync one first. None if they aren't known."""
    hooks = middleware.hooks_of(hook.kind)
    declared = next((twin.can_jump_to for twin in hooks if twin.can_jump_to), None)
    if declared is None:
        may_inherit = middleware.library_classes or not middleware.is_known
        is_set_otherwise = "__can_jump_to__" in hook.place.file.text or any(twin.body.is_wrapped for twin in hooks)
        return None if (may_inherit and len(hooks) == 1) or is_set_otherwise else []
    entries, is_complete = declared.entries()
    targets = [entry.shape.text for entry in entries]
    return [target for target in targets if target] if is_complete and all(targets) else None


def _of_jump(hook: Hook, write: Write, target: str | None, allowed: list[str] | None) -> Iterator[Finding]:
    if target and target not in known.JUMP_TARGETS:
        message = f"`{hook.body.name}` jumps to `{target}`, which LangChain ignores."
        yield Finding(write.place, message, f"Write {one_of(known.JUMP_TARGETS)}.")
    elif target and allowed is not None and target not in allowed and (hook.kind, target) not in _GOES_THERE_ANYWAY:
        declaration = "its decorator" if hook.body.kind != "method" else "`@hook_config(...)` on the method"
        yield Finding(
            write.place,
            f"`{hook.body.name}` jumps to `{target}`, which its `can_jump_to` doesn't list. "
            f"{'That can raise KeyError' if allowed else 'LangChain ignores the jump'}.",
            f"Give {declaration} `can_jump_to={json.dumps([*allowed, target])}`.",
            [Related(hook.place, "the hook")],
            "warning" if hook.kind == "after_model" else None,
        )


_GOES_THERE_ANYWAY = (("after_agent", "end"), ("before_agent", "model"), ("before_model", "model"))
