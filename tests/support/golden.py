import json

from tests.support.files import write_tree

EVAL = "evals/workflow-refunds/eval-basic"


def entry(*types, given="a", expected="A", **fields):
    """An entry of these types. Only those that are compared with other outputs have no expected one."""
    compared = set(types) <= {"bias", "repeatability"}
    return {
        "$schema": "../dataset.schema.json",
        "test_types": list(types),
        "input": given,
        "expected_output": None if compared else expected,
        **fields,
    }


def write_golden(folder, entries, schema=None):
    """Entries by name, as objects or as the content of their files."""
    files = {
        f"data/{name}{'' if '.' in name else '.json'}": json.dumps(value, indent=1) if type(value) is dict else value
        for name, value in entries.items()
    }
    return write_tree(folder / "golden_dataset", {"dataset.schema.json": json.dumps(schema or {}), **files})
