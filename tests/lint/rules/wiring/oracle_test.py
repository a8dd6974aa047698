"""LangGraph itself says whether each example is bad or good, so an upgrade that changes its behaviour shows here."""

from typing import get_args

import pytest
from langgraph._internal._constants import RESERVED
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.types import Durability, StateSnapshot, StreamMode

from agentme_tools.lint.rules.wiring.reserved_name import is_reserved
from agentme_tools.workflow.libraries import running
from tests.support.oracle import SILENT, each_rule_of, run_examples

FAILURES = {
    "async-node-sync-call": (TypeError, "No synchronous function"),
    "blocking-call": SILENT,
    "call-option": SILENT,
    "change-after-compile": SILENT,
    "config-access": (KeyError, "shop"),
    "context-field": (TypeError, "not subscriptable"),
    "duplicate-node": (ValueError, "already present"),
    "endless-loop": (GraphRecursionError, None),
    "graph-input": SILENT,
    "interrupt-swallowed": SILENT,
    "invalid-checkpointer": (TypeError, "Invalid checkpointer"),
    "invalid-edge": (ValueError, "unknown node"),
    "invalid-schema": (ValueError, "reducer signature"),
    "join-never-fires": SILENT,
    "lost-mutation": SILENT,
    "lost-reducer": SILENT,
    "missing-context": (AttributeError, "NoneType"),
    "missing-entrypoint": (ValueError, "must have an entrypoint"),
    "missing-reducer": SILENT,
    "missing-store": (AttributeError, "NoneType"),
    "missing-thread-id": (ValueError, "thread_id"),
    "node-not-callable": (TypeError, "callable"),
    "node-policy": (ValueError, "timeout"),
    "node-return": (InvalidUpdateError, "Expected dict"),
    "not-runnable": (AttributeError, "invoke"),
    "parallel-write": (InvalidUpdateError, "one value per step"),
    "parameter-not-injected": (TypeError, "config"),
    "reducer-clear": SILENT,
    "reducer-duplicates": SILENT,
    "reducer-type": (TypeError, "concatenate list"),
    "reserved-name": (ValueError, "reserved"),
    "result-access": (ValueError, "too many values"),
    "result-key": (KeyError, "sum"),
    "resume-value": (TypeError, "list indices"),
    "resume-without-checkpointer": (RuntimeError, "checkpointer"),
    "router-label": (KeyError, "big"),
    "router-returns-none": (ValueError, "valid destination"),
    "state-access": (AttributeError, "total"),
    "state-without-checkpointer": (ValueError, "No checkpointer"),
    "static-edge-override": SILENT,
    "task-mutation": SILENT,
    "typeddict-default": (KeyError, "shipping"),
    "unawaited-call": (TypeError, "not subscriptable"),
    "unawaited-return": (InvalidUpdateError, "coroutine"),
    "undeclared-read": (KeyError, "status"),
    "undeclared-write": SILENT,
    "uneven-fan-in": SILENT,
    "unknown-node": SILENT,
    "unreachable-node": SILENT,
    "unserializable-state": (TypeError, "serializable"),
    "unusable-checkpointer": (NotImplementedError, "async methods"),
    "unwritten-read": (KeyError, "status"),
}


@each_rule_of("wiring")
def test_the_bad_example_fails_as_the_rule_says_and_the_good_one_runs(name):
    if name.startswith("served-"):
        pytest.skip("Only LangGraph's server, which is no dependency, reads `langgraph.json`.")
    run_examples(name, *FAILURES[name])


def test_every_name_that_langgraph_reserves_is_known():
    assert [name for name in RESERVED if not is_reserved(name)] == []


def test_the_modes_and_a_snapshots_fields_are_langgraphs():
    assert set(running.OPTION_CHOICES["stream_mode"]) >= set(get_args(StreamMode))
    assert running.OPTION_CHOICES["durability"] == get_args(Durability)
    assert StateSnapshot._fields == running.SNAPSHOT_FIELDS
