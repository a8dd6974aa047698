import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from deepagents import create_deep_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain_core.tools import BaseTool, Tool, tool

from agentme_tools.errors import AgentmeError
from tests.support.shop_agents import ShopModel, calling, deep_agent, hand_built, plain_agent, shop_tools

FIND = ("find_order", {"order_id": "A-1"})


def row(result, *calls, name="find_order", expected=None):
    return {"input": calling(*calls or [FIND]), "expected": expected, "given": {"tools": {name: result}}}


def cases_of(project, target, *rows, **settings):
    project.write_rows(rows)
    return project.run(target, **settings).cases


@pytest.mark.parametrize("is_async", [False, True])
def test_concurrent_rows_each_see_their_own_result(project, is_async):
    ran, together = [], threading.Barrier(6, timeout=60)

    @tool
    def wait() -> str:
        """Wait for every other case."""
        together.wait()
        return "together"

    rows = [row(f"status {n}", ("wait", {}), FIND, expected=f"together status {n}") for n in range(5)]
    real = {"input": rows[0]["input"], "expected": "together lost"}
    cases = cases_of(project, plain_agent([*shop_tools(is_async, ran), wait]), *rows, real)
    assert ([case.reason for case in cases], ran) == ([""] * 6, ["A-1"])


def test_results_go_to_parallel_calls_in_the_order_that_they_were_asked_for(project):
    second_has_run = threading.Event()

    @wrap_tool_call
    def reverse(request, handler):
        if request.tool_call["args"]["order_id"] == "A-1":
            second_has_run.wait(60)
        result = handler(request)
        second_has_run.set()
        return result

    both = row({"$results": ["first", "second"]}, FIND, ("find_order", {"order_id": "B-2"}))
    assert cases_of(project, plain_agent(shop_tools(), [reverse]), both)[0].actual == "first second"


def test_an_error_is_raised_as_the_real_tool_would_raise_it(project):
    down = {"$raises": "the database is down"}
    [crashed] = cases_of(project, plain_agent(shop_tools()), row(down))
    assert crashed.reason.startswith("the target raised ToolException: the database is down")

    retrying = plain_agent(shop_tools(), [ToolRetryMiddleware(max_retries=1, initial_delay=0, jitter=False)])
    recovered, told, spent = cases_of(
        project,
        retrying,
        row({"$results": [down, "shipped"]}, expected="shipped"),
        row(down),
        row({"$results": ["one"]}, FIND, FIND),
        scorers=[lambda output: 1],
    )
    assert (recovered.actual, recovered.observation.tool_names) == ("shipped", ("find_order",))
    assert ("the database is down" in told.actual, told.observation.transcript[2].status) == (True, "error")
    assert (spent.outcome, spent.reason[:54]) == ("failed", "`find_order` was called more often than the row allows")


def test_wrong_arguments_are_still_refused_by_the_tools_schema(project):
    [case] = cases_of(project, plain_agent(shop_tools()), row("shipped", ("find_order", {"id": 1})))
    assert "order_id" in case.actual
    assert "shipped" not in case.actual


def test_every_kind_of_tool_can_be_given(project):
    class Subclassed(BaseTool):
        name: str = "subclassed"
        description: str = "By hand."

        def _run(self):
            raise AssertionError

    @tool(response_format="content_and_artifact")
    def with_artifact():
        """Gives a pair."""
        raise AssertionError

    agent = deep_agent([Subclassed(), with_artifact, Tool("single", lambda text: 1 / 0, "Takes one text.")])
    calls = [("subclassed", {}), ("with_artifact", {}), ("single", {"tool_input": "a"}), ("ls", {"path": "/"})]
    cases = cases_of(project, agent, *(row("given", call, name=call[0], expected="given") for call in calls))
    assert [case.reason for case in cases] == [""] * 4


@pytest.mark.parametrize("build", [plain_agent, deep_agent, hand_built])
def test_a_name_that_no_tool_has_is_refused_before_the_first_call(project, build):
    with pytest.raises(AgentmeError, match=r'rows.jsonl:2: `given.tools` names "find_ordr".*Did you mean `find_order`'):
        cases_of(project, build(shop_tools()), row("a"), row("a", name="find_ordr"))
    assert not project.journals


def test_only_tools_that_the_targets_code_can_reach_are_its_own(project):
    find, refund, _ = shop_tools()

    @tool
    def delegate() -> str:
        """Use a tool that the agent isn't offered."""
        return find.invoke({"order_id": "A-1"})

    agent = plain_agent([delegate])
    assert cases_of(project, agent, row("given", ("delegate", {}), expected="given"))[0].reason == ""
    with pytest.raises(AgentmeError, match="It has delegate, find_order"):
        cases_of(project, agent, row("a", name=refund.name))


def test_where_tools_are_made_during_the_call_a_wrong_name_fails_its_case(project):
    def target(text):
        return tool("made_late", description="Made late.")(lambda: "real").invoke({})

    right, wrong = cases_of(project, target, *(row("a", name=name, expected="a") for name in ("made_late", "made_lat")))
    assert (right.outcome, wrong.outcome) == ("passed", "failed")
    assert "`made_lat`, and the target had no tool of that name" in wrong.reason


def test_the_real_tool_runs_for_scorers_and_afterwards_but_not_in_a_stray_thread(project):
    ran = []
    find = shop_tools(ran=ran)[0]

    def target(text):
        with ThreadPoolExecutor() as pool:
            return pool.submit(find.invoke, {"order_id": "stray"}).result() if text == "stray" else "done"

    def check(output):
        return find.invoke({"order_id": "scorer"}) == "lost"

    stray, scored = cases_of(project, target, row("a") | {"input": "stray"}, row("a"), scorers=[check])
    assert ("ContextThreadPoolExecutor" in stray.reason, scored.outcome) == (True, "passed")
    assert (find.invoke({"order_id": "later"}), ran) == ("lost", ["scorer", "later"])


def test_the_tools_of_a_deep_agents_subagent_can_be_given(project):
    clerk = {"name": "clerk", "description": "Finds orders.", "system_prompt": "Find it.", "tools": shop_tools()[:1]}
    task = ("task", {"description": "Where is A-1?", "subagent_type": "clerk"})
    agent = create_deep_agent(ShopModel(), subagents=[clerk])
    assert cases_of(project, agent, row("shipped", task, expected="shipped"))[0].reason == ""
