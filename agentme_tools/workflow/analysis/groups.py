"""Groups of nodes that share a subject, as in `invoice_fetch_tool` and `invoice_validate_step`."""

from collections import Counter

from agentme_tools.conventions import name_words
from agentme_tools.workflow.analysis.names import is_standard_node_name
from agentme_tools.workflow.model.workflow import Workflow

VERBS = frozenset(
    """add analyse analyze answer apply approve ask build calculate call check classify clean collect compute convert
    count create decide delete draft extract fetch filter find format generate get load look lookup merge normalise
    normalize notify parse plan prepare process publish rank read record reject research resolve retrieve review revise
    rewrite route run save score search select send split store summarise summarize translate update validate verify
    write""".split()
)


def node_words(workflow: Workflow) -> dict[str, list[str]]:
    """The words before the role, for each well-named node that is no judge."""
    names = (node.name for node in workflow.nodes if is_standard_node_name(node.name) and node.role != "judge")
    return {name: name_words(name)[:-1] for name in names}


def node_groups(workflow: Workflow) -> dict[str, str]:
    """The group of each `<group>_<verb>_<role>` node that shares it with another."""
    first = {name: words[0] for name, words in node_words(workflow).items() if words[1:] and words[0] not in VERBS}
    sizes = Counter(first.values())
    return {name: group for name, group in first.items() if sizes[group] > 1}


def public_fields(workflow: Workflow) -> set[str]:
    """Those of its input and output schemas."""
    schemas = filter(None, map(workflow.schema_of, ("input_schema", "output_schema")))
    return {name for schema in schemas for name in schema.fields}
