"""The eval as `agentme new-eval` writes it."""

from agentme_tools.evals import main

main(__file__, target="answering:graph", input_key="question", output_key="answer", concurrency=32)
