import pytest

from tests.support.conventions import findings


def graph(edges, name="builder"):
    """`a>b` is a plain edge, and `a>b|c` a conditional one."""
    pairs = [each.split(">") for each in edges.split()]
    nodes = {each for source, targets in pairs for each in (source, *targets.split("|"))} - {"START", "END"}
    lines = [f"{name} = StateGraph(dict)", *(f'{name}.add_node("{node}", lambda s: {{}})' for node in sorted(nodes))]
    for source, targets in pairs:
        start, *ends = (each if each.isupper() else repr(each) for each in (source, *targets.split("|")))
        call = (
            f"add_conditional_edges({start}, f, [{', '.join(ends)}])" if ends[1:] else f"add_edge({start}, {ends[0]})"
        )
        lines.append(f"{name}.{call}")
    return "\n".join(lines)


@pytest.mark.parametrize(
    "edges",
    [
        "START>parse_step parse_step>END",
        "START>evaluate_text evaluate_text>END",
        "START>a_llm a_llm>evaluate_a evaluate_a>a_llm|END",
        "START>a_llm a_llm>verify_a_step verify_a_step>count_step count_step>a_llm|END",
        "START>a_llm a_llm>Verifier Verifier>a_llm|END",
        "START>a_llm a_llm>validate_a_step validate_a_step>revise_llm|END revise_llm>validate_a_step",
        "START>a_llm a_llm>evaluate_a evaluate_a>revise_llm|END revise_llm>END",
        "START>validate_input_step validate_input_step>a_llm|END a_llm>evaluate_a evaluate_a>a_llm|END",
        "START>a_llm a_llm>log_step a_llm>evaluate_a log_step>END evaluate_a>a_llm|END",
        "START>a_llm a_llm>evaluate_a evaluate_a>a_llm|verify_format_step verify_format_step>END",
    ],
)
def test_checked_output_passes(edges):
    assert findings("workflow-verification", graph(edges)) == []


@pytest.mark.parametrize(
    ("edges", "said"),
    [
        ("START>a_llm a_llm>END", "without checking"),
        ("START>a_agent a_agent>send_tool", "without checking"),
        ("START>a_llm a_llm>evaluate_a|END evaluate_a>a_llm|END", "through `evaluate_a`"),
        ("START>validate_input_step validate_input_step>a_llm a_llm>END", "without checking"),
        ("START>a_llm|b_llm a_llm>evaluate_a evaluate_a>a_llm|END b_llm>END", "`b_llm`"),
        ("START>a_llm a_llm>evaluate_a evaluate_a>END", "no way back"),
        ("START>a_llm a_llm>evaluate_a evaluate_a>publish_llm|END", "no way back"),
        ("START>a_llm a_llm>evaluate_a evaluate_a>evaluate_a|END", "no way back"),
    ],
)
def test_unchecked_output_fires(edges, said):
    [finding] = findings("workflow-verification", graph(edges))
    assert said in finding.full_message


def test_a_model_is_found_in_a_node_of_any_name():
    code = graph("START>draft draft>END").replace("lambda s: {}", "lambda s: ChatOpenAI().invoke(s)")
    assert len(findings("workflow-verification", code)) == 1


@pytest.mark.parametrize("source", ["a_llm", "evaluate_a"])
def test_an_unknown_route_is_silent(source):
    route = f'builder.add_conditional_edges("{source}", unknown)'
    assert findings("workflow-verification", graph("START>a_llm a_llm>evaluate_a"), route) == []


def test_a_command_is_a_way_back():
    judge = 'builder.add_node("evaluate_a", lambda s: Command(goto="a_llm" if s["bad"] else END))'
    code = graph("START>a_llm") + f'\n{judge}\nbuilder.add_edge("a_llm", "evaluate_a")'
    assert findings("workflow-verification", code) == []


@pytest.mark.parametrize(
    ("inner", "outer", "count"),
    [
        ("START>a_llm a_llm>END", "START>part part>evaluate_a evaluate_a>part|END", 0),
        ("START>a_llm a_llm>evaluate_a evaluate_a>a_llm|END", "START>part part>END", 0),
        ("START>evaluate_a evaluate_a>END", "START>a_llm a_llm>part part>a_llm|END", 0),
        ("START>a_llm a_llm>END", "START>part part>END", 1),
    ],
)
def test_a_subgraph_is_part_of_its_parent(inner, outer, count):
    parent = graph(outer).replace('"part", lambda s: {}', '"part", inner.compile()')
    assert len(findings("workflow-verification", graph(inner, "inner"), parent)) == count
