"""Setting up an eval's scorers from text, and scoring one case with them."""

import asyncio
import json
import time

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.scorer_set import apply_checks
from agentme_tools.evals.stages.setup import load_setup
from tests.support.files import write_tree

ONE_ROW = {"dataset/dataset.schema.json": "true", "dataset/rows.jsonl": '{"input": 1, "expected": 1}'}


def setup_of(folder, config=None, files=None, **options):
    """`config` is the text of `evaluators.yaml`, or the one entry in it."""
    if isinstance(config, dict):
        config = json.dumps({"evaluators": [{"name": "check", **config}]})
    write_tree(folder, ONE_ROW | ({} if config is None else {"evaluators.yaml": config}) | (files or {}))
    return load_setup(folder, **options)


def results_of(setup, expected=None, output=None, *, row=None, seconds=None, **observed):
    case = Row(**{"id": "001", "input": "the question", "expected": expected, **(row or {})})
    deadline = None if seconds is None else time.monotonic() + seconds
    checks, results = setup.scorers.checks(case, Observation(output=output, **observed)), {}
    asyncio.run(apply_checks(checks, deadline, lambda check, result: results.update({check.scorer: result})))
    return [results[check.scorer] for check in checks]


def result_of(setup, *arguments, **options):
    [result] = results_of(setup, *arguments, **options)
    return result
