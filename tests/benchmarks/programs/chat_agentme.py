"""The eval of a chat agent. With no scorers, it checks each turn's reply and the tools called."""

from agentme_tools.evals import main

main(__file__, target="chatting:agent", concurrency=32)
