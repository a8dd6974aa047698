"""Helpers for testing workflows offline."""

from typing import TYPE_CHECKING

__all__ = ["ModelCall", "ScriptError", "ScriptedChatModel", "tool_call"]

if TYPE_CHECKING:
    from agentme_tools.testing.scripted_model import ModelCall, ScriptedChatModel, ScriptError, tool_call
else:

    def __getattr__(name):
        """Load LangChain on first use: pytest imports this package for its plugin at every start."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from agentme_tools.errors import needs_runtime_extra

        with needs_runtime_extra("agentme_tools.testing"):
            from agentme_tools.testing import scripted_model
        return getattr(scripted_model, name)

    def __dir__():
        return sorted({*globals(), *__all__})
