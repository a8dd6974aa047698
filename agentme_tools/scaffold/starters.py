"""The first workflow and eval of a new project: one for each value of `init --template`."""

from typing import NamedTuple


class Starter(NamedTuple):
    workflow: str
    """Its name, unless the user gives one."""
    input_key: str
    output_key: str
    calls_model: bool = True
    shared_trees: tuple[str, ...] = ()
    """Folders of `templates/starters/` that it needs beside its own."""


STARTERS = {
    "support": Starter("support_reply", "message", "action", shared_trees=("shop",)),
    "agent": Starter("order_assistant", "messages", "messages[-1]", shared_trees=("shop",)),
    "minimal": Starter("request_tidying", "request", "answer", calls_model=False),
}
KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "azure": "AZURE_OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
"""The providers that a new project can start with."""
