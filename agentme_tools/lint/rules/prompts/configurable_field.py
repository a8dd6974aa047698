from collections.abc import Iterator

from agentme_tools.errors import closest
from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE, listed
from agentme_tools.workflow.analysis.chains import configurable_ids
from agentme_tools.workflow.model.uses import Use


@subject_rule(
    CALLS,
    severity="warning",
    summary="A model is configured by a key that none of its configurable fields has.",
    explanation="""
        `configurable_fields` makes a field settable under its `id`, and under nothing else. Any other key is ignored,
        and the model keeps its default.
    """,
    bad="""
        from langchain_core.runnables import ConfigurableField

        adjustable = model.configurable_fields(responses=ConfigurableField(id="answers"))
        assert adjustable.with_config(configurable={"responses": ["Shade."]}).invoke("Ferns?").content == "Shade."
    """,
    good="""
        from langchain_core.runnables import ConfigurableField

        adjustable = model.configurable_fields(responses=ConfigurableField(id="answers"))
        assert adjustable.with_config(configurable={"answers": ["Shade."]}).invoke("Ferns?").content == "Shade."
    """,
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    if call.name != "with_config" or call.receiver is None:
        return
    config = call.argument(0, "config")
    given = call.argument(None, "configurable") or (config and config.get("configurable"))
    ids = configurable_ids(call.receiver) if given and given.entries else None
    for key, _ in given.entries if given and ids else ():
        if ids and key.text is not None and key.text not in ids:
            guess = closest(key.text, ids)
            yield Finding(
                key.place,
                f"The model has no configurable field `{key.text}`, so the value is ignored.",
                f"Did you mean `{guess}`?" if guess else f"Its ids are {listed(ids)}.",
                [Related(ids[guess or next(iter(ids))], "a field is given its id here")],
            )
