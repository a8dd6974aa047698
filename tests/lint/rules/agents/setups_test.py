import pytest

from tests.support.agents import PREAMBLE, cases, check
from tests.support.lint import lint_files

DEEP = "from deepagents import SubAgent, create_deep_agent\n"


@cases(
    keywords_in_a_dict="""
        given = {"prompt": "Hi"}
        create_agent(model, **given)  # error: unknown-option (TypeError)
    """,
    options_that_go_with_their_class="""
        import os
        TABLE = {"a": (ToolRetryMiddleware, {"max_retries": 1}), "b": (ModelCallLimitMiddleware, {"run_limit": 1})}
        make, defaults = TABLE[os.environ.get("KIND", "a")]
        create_agent(model, middleware=[make(**{**defaults})])
    """,
    prompt_by_position="""
        create_agent(model, [], "Hi")  # error: unknown-option (TypeError)
    """,
    react_without_tools="""
        create_react_agent(model)  # error: unknown-option (TypeError)
    """,
    name_of_a_tool="""
        tool(name="t")(ok)  # error: unknown-option (TypeError)
    """,
    ignored_keyword="""
        summary = SummarizationMiddleware(model, max_tokens=9)  # error: unknown-option (AssertionError)
        assert create_agent(model, middleware=[summary]) and summary.trigger
    """,
    through_a_subclass="""
        class M(ToolRetryMiddleware): ...
        create_agent(model, middleware=[M(max_retrys=1)])  # error: unknown-option (TypeError)
    """,
    prompt_function="""
        create_agent(model, system_prompt=lambda state: "Hi")  # error: invalid-option (ValidationError)
    """,
    prompt_and_schema="""
        create_agent(model, response_format=("Hi", X))  # error: invalid-option (ValueError)
    """,
    react_state="""
        create_react_agent(model, [], state_schema=MessagesState)  # error: invalid-option (ValueError)
    """,
    pause_at_a_tool="""
        create_agent(model, [ok], interrupt_before=["ok"])  # error: invalid-option (ValueError)
    """,
    approval_of_old="""
        HumanInTheLoopMiddleware({"ok": {"allow_accept": True}})  # error: invalid-option (ValueError)
    """,
    tools_not_awaited="""
        async def load(): return [ok]
        create_agent(model, load())  # error: invalid-entry (TypeError)
    """,
    pii_type="""
        PIIMiddleware("phone")  # error: invalid-option (ValueError)
    """,
    size="""
        SummarizationMiddleware(model, trigger=4000)  # error: invalid-option (TypeError)
    """,
    no_limit="""
        ModelCallLimitMiddleware()  # error: invalid-option (ValueError)
    """,
    one_tool="""
        create_agent(model, ok)  # error: invalid-entry (TypeError)
    """,
    tool_node="""
        create_agent(model, ToolNode([ok]))  # error: invalid-entry (TypeError)
    """,
    tool_node_for_react="""
        create_react_agent(model, ToolNode([ok]), interrupt_before=['tools'])
    """,
    list_in_a_list="""
        tools = []
        tools.append([ok])  # error: invalid-entry (ValueError)
        create_agent(model, tools)
    """,
    plain_hook="""
        create_agent(model, middleware=[ok])  # error: invalid-entry (AttributeError)
    """,
    same_pii_twice="""
        twice = [PIIMiddleware("ip"), PIIMiddleware("ip")]  # error: duplicate-name (AssertionError)
        create_agent(model, middleware=twice)
    """,
    either_limit="""
        Limit = ModelCallLimitMiddleware
        create_agent(model, middleware=[Limit(run_limit=1) if model.prompts else Limit(run_limit=2)])
    """,
    subagent_without_description="""
        from deepagents import SubAgent, create_deep_agent
        create_deep_agent(model, subagents=[SubAgent(name="a")])  # error: subagent-spec (KeyError)
    """,
    approval_of_a_subagents_tool="""
        from deepagents import SubAgent, create_deep_agent
        helper = {"name": "a", "description": "b", "tools": [ok]}
        create_deep_agent(model, subagents=[helper], interrupt_on={"ok": True, "edit_file": True})
    """,
    named_apart="""
        class M(AgentMiddleware):
            def __init__(self, name): self._name = name
            @property
            def name(self): return self._name
        create_agent(model, middleware=[M("a"), M("b")])
    """,
    limit_for_a_typo="""
        limit = ToolCallLimitMiddleware(tool_name="okk", run_limit=0)  # error: unknown-tool (AssertionError)
        assert answer(create_agent(calling("ok", x=1), [ok], middleware=[limit]).invoke(QUESTION)) != "ok"
    """,
    approval_of_a_tool_from_elsewhere="""
        import json
        create_agent(model, [ok, *json.loads("[]")], middleware=[HumanInTheLoopMiddleware({"delete_page": True})])
    """,
    offered_by_a_hook="""
        extra = tool(ok)
        @wrap_model_call
        def m(request, handler):
            return handler(request.override(tools=[*request.tools, extra]))  # error: unknown-tool (ValueError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    used_by_an_importer={
        "limits.py": "limit = ModelCallLimitMiddleware(run_limit=1)",
        "graph.py": "import limits\ncreate_agent(model, middleware=[limits.limit])",
    },
    factory_behind_a_partial={
        "makers.py": """
            make = functools.partial(create_agent, model, prompt="Hi")  # error: unknown-option (TypeError)
            def build(): return make(tools=[ok])
        """,
        "graph.py": "from makers import build\nbuild()",
    },
    option_that_a_partials_caller_replaces="""
        make = functools.partial(create_agent, middleware=[TodoListMiddleware(), TodoListMiddleware()])
        def build(): return make(model, middleware=[])
        build().invoke(QUESTION)
    """,
)
def test_setups(case):
    check(case)


@pytest.mark.parametrize(
    ("load", "run", "rules"),
    [
        ("await client.get_tools()", "agent.invoke(QUESTION)", ["sync-async-mismatch"]),
        ("[ok, *await client.get_tools()]", "agent.invoke(QUESTION)", ["sync-async-mismatch"]),
        ("await client.get_tools()", "await agent.ainvoke(QUESTION)", []),
        ("await client.get_tools()", "await agent.ainvoke(QUESTION) if is_async() else agent.invoke(QUESTION)", []),
        ("client.get_tools()", "await agent.ainvoke(QUESTION)", ["invalid-entry"]),
    ],
)
def test_tools_of_an_mcp_server(load, run, rules):
    program = f"""
        from langchain_mcp_adapters.client import MultiServerMCPClient
        async def main():
            client = MultiServerMCPClient({{}})
            agent = create_agent(model, {load})
            {run}
    """
    assert [finding.rule for finding in lint_files(program, "agents", preamble=PREAMBLE)] == rules


def test_a_projects_own_copy_of_deepagents_may_take_anything():
    files = {"deepagents/__init__.py": "", "a.py": DEEP + "create_deep_agent(model, prompt='Hi')"}
    assert lint_files(files, "agents", preamble=PREAMBLE) == []


def locked(version):
    return {"uv.lock": f'[[package]]\nname = "deepagents"\nversion = "{version}"\n'}


def required(specifier):
    return {"pyproject.toml": f'[project]\ndependencies = ["deepagents-cli==0.1", "deepagents{specifier}"]\n'}


@pytest.mark.parametrize(
    ("files", "severities"),
    [
        (locked("0.7.0"), ["error"]),
        (locked("0.6.12") | required(">=0.7"), []),
        ({"poetry.lock": '[[package]]\r\nname = "deepagents"\r\nversion = "0.8.1"\r\n'}, ["error"]),
        (required(">=0.7,<1"), ["error"]),
        (required("[cli]~=0.7.2"), ["error"]),
        (required(">=0.4"), []),
        (required(""), []),
        ({"pyproject.toml": '[tool.poetry.dependencies]\ndeepagents = "^0.7.1"\n'}, ["error"]),
        ({"requirements.txt": "langchain\ndeepagents==0.4.12  # pinned\n"}, []),
        ({"setup.py": "setup(install_requires=['deepagents==0.4.12'])"}, []),
        ({"desk-1.0.dist-info/METADATA": "Requires-Dist: deepagents>=0.7.1\n"}, ["error"]),
        ({}, ["warning"]),
    ],
)
def test_the_projects_release_decides(files, severities):
    files = {"app/agent.py": DEEP + "create_deep_agent(model, backend=lambda runtime: None)", **files}
    assert [finding.severity for finding in lint_files(files, "agents", preamble=PREAMBLE)] == severities


@pytest.mark.parametrize(
    ("program", "wrong", "right"),
    [
        ("create_deep_agent(model, middleware=[TodoListMiddleware()])", "0.4.12", "0.7.0"),
        ("create_deep_agent(model, skills=[])", "0.2.8", "0.3.12"),
        ("create_deep_agent(model, use_longterm_memory=True)", "0.2.8", "0.1.4"),
        ("create_deep_agent(model, option_of_the_future=True)", "0.7.32", "0.9.0"),
        ('create_deep_agent(model, subagents=[{"name": "a", "description": "b"}])', "0.3.12", "0.7.32"),
        ('create_deep_agent(subagents=[{"name": "a", "description": "b", "prompt": "c"}])', "0.1.4", "0.0.11"),
    ],
)
def test_what_one_release_refuses_another_takes(program, wrong, right):
    found = [lint_files({"a.py": DEEP + program, **locked(v)}, "agents", preamble=PREAMBLE) for v in (wrong, right)]
    assert [len(findings) for findings in found] == [1, 0]


@pytest.mark.parametrize(
    ("program", "text", "is_safe"),
    [
        ('create_agent(model, prompt="Hi")', "system_prompt", True),
        ("def make(prompt): return create_agent(model, prompt=prompt)", "system_prompt", False),
        ("create_agent(model, checkpionter=None)", "checkpointer", True),
        ('class T(BaseTool):\n    name = "t"\n    def _run(self): ...', "name: str", True),
        ('@tool\ndef t(runtime: Optional[ToolRuntime] = None): "Count."', "ToolRuntime", False),
    ],
)
def test_fixes(program, text, is_safe):
    (finding,) = lint_files(program, "agents", preamble=PREAMBLE)
    assert ([edit.text for edit in finding.fix.edits], finding.fix.safe) == ([text], is_safe)
