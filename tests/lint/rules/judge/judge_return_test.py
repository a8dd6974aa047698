import pytest

from tests.support.conventions import OWN_VERDICT, STATE, body, findings, injected, node_findings, one_node
from tests.support.lint import lint_files

KEY = '"evaluate_draft_result"'
MODEL = 'llm = ChatOpenAI(model="m")\n'
JUDGE = "@judge\ndef work(state):"
PARSE = "def parse(text):\n    try: return JudgeVerdict.model_validate_json(text)\n    except ValueError: pass\n"
OTHER = "class Grade(BaseModel):\n    score: int\n"


def check(code, **options):
    return node_findings("judge-return", "evaluate_draft", code, **options)


@pytest.mark.parametrize(
    "code",
    [
        body(f"return {{{KEY}: FINE}}"),
        body(f'return {{**state, {KEY}: FINE, "attempts": 1}}'),
        body(f"state[{KEY}] = FINE", "return state"),
        body("return dict(evaluate_draft_result=FINE)"),
        body("return review_workflow_state(evaluate_draft_result=FINE)"),
        body(f"return Command(update={{{KEY}: FINE}}, goto=END)"),
        body(f"return [Command(update={{{KEY}: FINE}}), Command(goto=END)]"),
        body(f"return Command(update={{{KEY}: FINE}}, graph=Command.PARENT)"),
        body(f'return {{{KEY}: {{"verdict": "OK", "findings": unknown}}}}'),
        body('return {"history": [FINE]}'),
        body(f"return {{{KEY}: unknown(state)}}"),
        body("return unknown(state)"),
        body("unknown(state)", "return state"),
        body("update = {}", "fill(update)", "return update"),
        body("return {unknown: FINE}"),
        body("raise NotImplementedError"),
        body('if not state["draft"]: raise ValueError', f"return {{{KEY}: FINE}}"),
        body("result = None", "while result is None: result = unknown()", f"return {{{KEY}: result}}"),
        body("result = None", "for each in unknown: result = FINE", f"return {{{KEY}: result}}"),
        body("return FINE", head=JUDGE),
        body('return {"attempts": 1, "anything": FINE}', head=JUDGE),
        body("while True:", "    if unknown(): return FINE", head=JUDGE),
        body(
            "for n in range(3):",
            "    try: return unknown()",
            "    except OSError:",
            "        if n == 2: raise",
            head=JUDGE,
        ),
        body('match state["mode"]:', '    case "quick": return FINE', '    case "full": return FINE', head=JUDGE),
        body("try: return FINE", "finally: print()", head=JUDGE),
        body("with open('f'): return FINE", head=JUDGE),
        MODEL + body("return llm.with_structured_output(JudgeVerdict).invoke(state)", head=JUDGE),
        MODEL + body('return await aask_judge(llm, "c", "s")', head="@judge\nasync def work(state):"),
        PARSE + body('return parse(state["draft"]) or FINE', head=JUDGE),
        PARSE + body('result = parse(state["draft"])', "assert result is not None", "return result", head=JUDGE),
        PARSE
        + body('v = parse(state["draft"])', "if not isinstance(v, JudgeVerdict): raise E", f"return {{{KEY}: v}}"),
        "@judge\ndef inner(state, model): return FINE\nwork = lambda state: inner(state, unknown)",
        "@judge\ndef inner(state): return FINE\n" + body("return inner(state)"),
        body(f"return state[{KEY}]", head=JUDGE),
        PARSE + body(f"v = state.get({KEY})", "v = parse(v)", "if v is None: raise E", "return v", head=JUDGE),
        PARSE + body('if (v := parse(state["draft"])) is None: raise E', "return v", head=JUDGE),
        PARSE + body('if not (v := parse(state["draft"])): raise E', "return v", head=JUDGE),
        MODEL + f"work = llm.with_structured_output(JudgeVerdict) | (lambda verdict: {{{KEY}: verdict}})",
        "work = judge(lambda state: FINE)",
        "from other import stores\n@stores\n" + body("return FINE"),
        f"def stores(f):\n    return lambda state: {{{KEY}: f(state)}}\n@stores\n" + body("return FINE"),
        OWN_VERDICT + body('return JudgeVerdict("OK", [])', head=JUDGE),
    ],
)
def test_a_stored_or_unknown_verdict_passes(code):
    assert check(code) == []


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (body('return "OK"'), "returns a string"),
        (body('return len(state["draft"]) > 3', head=JUDGE), "returns a bool"),
        (body("return"), "returns `None`"),
        (body("pass"), "reach its end"),
        (body('if state["draft"]: return FINE', head=JUDGE), "reach its end"),
        (body("try: return FINE", "except OSError: print()", head=JUDGE), "reach its end"),
        (body('if not state["draft"]: return {}', f"return {{{KEY}: FINE}}"), "holds no verdict"),
        (body('return {"attempts": state["attempts"] + 1, "draft": unknown()}'), "holds no verdict"),
        (body('return {"verdict": "OK", "findings": unknown}', head=JUDGE), "holds no verdict"),
        (body("return state"), "holds no verdict"),
        (body("return Command(goto=END)"), "holds no verdict"),
        (body('return Command(update={"attempts": 1})'), "holds no verdict"),
        (body(f'return {{{KEY}: "OK"}}'), "stores a string"),
        (body(f'return {{{KEY}: FINE if state["draft"] else None}}'), "stores `None`"),
        (body(f'return {{{KEY}: {{"passed": True}}}}'), "stores a dict"),
        (body(f"return {{{KEY}: FINE.verdict}}"), "stores"),
        (body('return JudgeFinding(level="OK", title="Fine")', head=JUDGE), "not a verdict"),
        (body('return [JudgeFinding(level="OK", title="Fine")]', head=JUDGE), "a list"),
        (MODEL + body(f"return {{{KEY}: llm.invoke(state).content}}"), "stores"),
        (MODEL + body(f"return {{{KEY}: llm.invoke(state).content.strip()}}"), "stores a string"),
        (MODEL + body("return llm.invoke(state)", head=JUDGE), "not a verdict"),
        (MODEL + body("return (PROMPT | llm | StrOutputParser()).invoke(state)", head=JUDGE), "not a verdict"),
        (MODEL + OTHER + body("return llm.with_structured_output(Grade).invoke(state)", head=JUDGE), "not a verdict"),
        (OTHER + body("return Grade(score=1)", head=JUDGE), "a `Grade`"),
        (PARSE + body('return parse(state["draft"])', head=JUDGE), "returns `None`"),
        (body("v = None", 'if state["draft"]: v = FINE', f"return {{{KEY}: v}}"), "stores `None`"),
        (body('text = state["draft"]', "v = None", "if text: v = FINE", "return v", head=JUDGE), "returns `None`"),
        (
            PARSE + body('text = state.get("draft")', "if not text: return FINE", "return parse(text)", head=JUDGE),
            "returns `None`",
        ),
        (body('return state["draft"]', head=JUDGE), "the state's `draft`"),
        (body(f'return {{{KEY}: state["draft"]}}'), "the state's `draft`"),
        (MODEL + "work = PROMPT | llm.with_structured_output(JudgeVerdict)", "bare"),
        (MODEL + "work = PROMPT | llm | StrOutputParser()", "not a verdict"),
        (body("return FINE"), "bare"),
        (body("return unknown(state)", head="def work(state) -> JudgeVerdict:"), "bare"),
        (body('return {"evaluate_draft": unknown(state)}'), "which the state lacks"),
        (body('return JudgeVerdict.model_validate_json(state["draft"])'), "bare"),
        (OWN_VERDICT + body('return JudgeVerdict("OK", [])'), "bare"),
        (MODEL + body('return ask_judge(llm, "c", "s")'), "bare"),
        (MODEL + body("return (PROMPT | llm.with_structured_output(JudgeVerdict)).invoke(state)"), "bare"),
        (MODEL + body("return (llm | PydanticOutputParser(pydantic_object=JudgeVerdict)).invoke(state)"), "bare"),
        (body('return {"quality": FINE}'), "`quality`, which the state lacks"),
    ],
)
def test_a_path_without_a_stored_verdict_fires(code, said):
    [finding] = check(code)
    assert said in finding.message


def test_an_awaited_reply_of_an_injected_model_is_bare():
    code = injected("return await model.with_structured_output(JudgeVerdict).ainvoke(state)")
    [finding] = findings("judge-return", STATE, 'NAME = "evaluate_draft"', code)
    assert "bare" in finding.message


def test_an_injected_model_may_already_be_structured():
    code = injected(f"return {{{KEY}: model.invoke(state)}}")
    assert findings("judge-return", STATE, 'NAME = "evaluate_draft"', code) == []


def test_a_helper_in_another_file_is_followed():
    files = {"checks.py": 'def grade(text):\n    return FINE if text else "empty"'}
    [finding] = check("from checks import grade\n" + body('return grade(state["draft"])', head=JUDGE), files=files)
    assert "a string" in finding.message


@pytest.mark.parametrize("head", ["class S(TypedDict):", "class S(BaseModel):", "@dataclass\nclass S:"])
@pytest.mark.parametrize(("key", "count"), [("evaluate_draft_result", 0), ("result", 1)])
def test_the_state_must_have_the_key(head, key, count):
    state = f"{head}\n    {key}: JudgeVerdict\nreview_workflow_state = S"
    assert len(findings("judge-return", state, body("return FINE", head=JUDGE), one_node("evaluate_draft"))) == count


@pytest.mark.parametrize(
    "returned", ["S(evaluate_draft_result=FINE)", f"state.model_copy(update={{{KEY}: FINE}})", "state"]
)
def test_a_pydantic_state_may_be_returned(returned):
    state = "class S(BaseModel):\n    evaluate_draft_result: JudgeVerdict\nreview_workflow_state = S"
    code = body("state.evaluate_draft_result = FINE", f"return {returned}")
    assert findings("judge-return", state, code, one_node("evaluate_draft")) == []


@pytest.mark.parametrize(
    "graph",
    [
        "StateGraph(dict)",
        "StateGraph(Open)",
        "StateGraph(MessagesState, output_schema=review_workflow_state)",
        "StateGraph(MessagesState).add_node(report_step)",
    ],
)
def test_the_key_may_come_from_elsewhere(graph):
    others = "class Open(unknown): ...\ndef report_step(state: review_workflow_state): ..."
    code = body("return FINE", head=JUDGE)
    assert findings("judge-return", STATE, others, code, f'{graph}.add_node("evaluate_draft", work)') == []


def test_a_decorated_judge_s_verdict_goes_under_the_verdict_key_if_the_state_declares_that():
    code = """
        from agentme_tools import JudgeFinding, JudgeVerdict, judge

        class review_workflow_state(TypedDict):
            evaluate_draft_verdict: JudgeVerdict

        @judge
        def evaluate_draft(state):
            return JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Complete")])

        builder = StateGraph(review_workflow_state).add_node(evaluate_draft).add_edge(START, "evaluate_draft")
        builder.add_conditional_edges(
            "evaluate_draft", lambda s: END if s["evaluate_draft_verdict"].verdict == LEVEL else "evaluate_draft"
        )
    """
    assert lint_files(code.replace("LEVEL", '"OK"'), "judge", "wiring") == []
    assert [finding.rule for finding in lint_files(code.replace("LEVEL", '"PASS"'), "judge")] == ["judge-route"]
