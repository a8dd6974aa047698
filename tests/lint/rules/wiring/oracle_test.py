"""LangGraph itself says whether each example is bad or good, so an upgrade that changes its behaviour shows here."""

from langgraph._internal._constants import RESERVED
from langgraph.errors import GraphRecursionError, InvalidUpdateError

from agentme_tools.lint.rules.wiring.reserved_name import is_reserved
from tests.support.oracle import SILENT, each_rule_of, run_examples

FAILURES = {
    "async-node-sync-call": (TypeError, "No synchronous function"),
    "change-after-compile": SILENT,
    "duplicate-node": (ValueError, "already present"),
    "endless-loop": (GraphRecursionError, None),
    "interrupt-swallowed": SILENT,
    "invalid-checkpointer": (TypeError, "Invalid checkpointer"),
    "invalid-edge": (ValueError, "unknown node"),
    "invalid-schema": (ValueError, "reducer signature"),
    "join-never-fires": SILENT,
    "lost-mutation": SILENT,
    "lost-reducer": SILENT,
    "missing-entrypoint": (ValueError, "must have an entrypoint"),
    "missing-reducer": SILENT,
    "missing-thread-id": (ValueError, "thread_id"),
    "node-not-callable": (TypeError, "callable"),
    "node-policy": (ValueError, "timeout"),
    "node-return": (InvalidUpdateError, "Expected dict"),
    "parallel-write": (InvalidUpdateError, "one value per step"),
    "parameter-not-injected": (TypeError, "config"),
    "reducer-clear": SILENT,
    "reducer-duplicates": SILENT,
    "reducer-type": (TypeError, "concatenate list"),
    "reserved-name": (ValueError, "reserved"),
    "resume-without-checkpointer": (RuntimeError, "checkpointer"),
    "router-label": (KeyError, "big"),
    "router-returns-none": (ValueError, "valid destination"),
    "state-access": (AttributeError, "total"),
    "static-edge-override": SILENT,
    "typeddict-default": (KeyError, "shipping"),
    "unawaited-return": (InvalidUpdateError, "coroutine"),
    "undeclared-read": (KeyError, "status"),
    "undeclared-write": SILENT,
    "uneven-fan-in": SILENT,
    "unknown-node": SILENT,
    "unreachable-node": SILENT,
    "unserializable-state": (TypeError, "serializable"),
    "unwritten-read": (KeyError, "status"),
}


@each_rule_of("wiring")
def test_the_bad_example_fails_as_the_rule_says_and_the_good_one_runs(name):
    run_examples(name, *FAILURES[name])


def test_every_name_that_langgraph_reserves_is_known():
    assert [name for name in RESERVED if not is_reserved(name)] == []
