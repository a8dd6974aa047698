from collections.abc import Iterator

from agentme_tools.conventions import is_test_code
from agentme_tools.files.text import Place
from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.injection import fixed_models
from agentme_tools.workflow.model.workflow import Node, Workflow


@workflow_rule(
    severity="warning",
    summary="A node builds its chat model itself, or uses a module-level one.",
    explanation="""
        A test can't replace such a model with a fake, so it needs a key and the network. A model, or a function that
        makes one, is injected if it arrives by a parameter (of the node, its factory or its class) or by the runtime
        context. A fallback, as in `model or ChatOpenAI()`, is fine.

        Chains, helpers and a model that is handed to a prebuilt agent or a library are followed.
        Graphs that tests build are not checked.
    """,
    bad="""
        from langchain.chat_models import init_chat_model

        def draft_reply_llm(state):
            model = init_chat_model("openai:gpt-5-mini")
            return {"messages": [model.invoke(state["messages"])]}

        reply_workflow = StateGraph(MessagesState).add_node(draft_reply_llm)
    """,
    good="""
        def build_reply_workflow(model):
            def draft_reply_llm(state):
                return {"messages": [model.invoke(state["messages"])]}

            return StateGraph(MessagesState).add_node(draft_reply_llm)
    """,
    enforces=structure_clause("04-a-model-should-be-passed-in"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if is_test_code(workflow.place.path, context.root):
        return
    for node in workflow.nodes:
        behaviour = node.behaviour
        # What a function adds as a node may be its parameter.
        if not behaviour.followed and workflow.enclosing:
            continue
        for where, made, used in fixed_models(behaviour, context.shared(Activity, behaviour).uses):
            how = "builds its own chat model" if where == "node" else "uses a module-level chat model"
            place = _blamed(node, made, used) if where == "node" else used
            others = ((made, "the model is made here"), (node.place, "the node is added here"))
            yield Finding(
                place,
                f"`{node.name}` {how}, so a test can't pass in a fake.",
                "Pass the model, or a function that makes it, to the workflow's constructor or in the runtime context.",
                [Related(*each) for each in others if each[0].line_text != place.line_text],
            )
            break


def _blamed(node: Node, made: Place, used: Place) -> Place:
    """A connector that makes models is not at fault: the code that calls it is."""
    function = node.behaviour.definition
    is_in_the_node = function and function.place.path == made.path and function.place.start < made.start <= used.start
    return made if is_in_the_node else used
