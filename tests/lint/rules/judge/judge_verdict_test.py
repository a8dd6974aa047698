import pytest
from pydantic import ValidationError

import agentme_tools
from tests.support.conventions import OWN_VERDICT, body, findings, node_findings

OK = 'JudgeFinding(level="OK", title="Fine")'
ERROR = 'JudgeFinding(level="ERROR", title="Empty", reason="No answer.", details="It MUST answer.")'


def words(count):
    return repr(" ".join(["word"] * count))


FROM_FINDINGS = (
    OWN_VERDICT
    + "    @classmethod\n    def from_findings(cls, findings): return cls(highest(), {})\n"
    + "def work(): return JudgeVerdict.from_findings([])"
)
LIMITS = {"reason": 30, "details": 400, "fix": 200}
VALID = [
    OK,
    f'JudgeFinding(level="OK", title={words(9)})',
    *(f'JudgeFinding(level="OK", title="Fine", {name}={words(limit - 1)})' for name, limit in LIMITS.items()),
    f'JudgeVerdict(verdict="ERROR", findings=[{OK}, {ERROR}])',
    f"JudgeVerdict.from_findings([{OK}])",
]
INVALID = [
    'JudgeFinding(level="PASS", title="Fine")',
    'JudgeFinding(level="ok", title="Fine")',
    'JudgeFinding(title="Fine")',
    'JudgeFinding(level="OK")',
    'JudgeFinding(level="OK", title=" ")',
    'JudgeFinding(level="INFO", title="Long")',
    'JudgeFinding(level="WARNING", title="Long", reason="It bores.", details=None)',
    'JudgeFinding(level="ERROR", title="Long", reason="", details="It MUST be short.")',
    f'JudgeFinding(level="OK", title={words(10)})',
    *(f'JudgeFinding(level="OK", title="Fine", {name}={words(limit)})' for name, limit in LIMITS.items()),
    'JudgeVerdict(verdict="OK", findings=[])',
    'JudgeVerdict(verdict="OK")',
    f"JudgeVerdict(findings=[{OK}])",
    f'JudgeVerdict(verdict="FAIL", findings=[{ERROR}])',
    f'JudgeVerdict(verdict="OK", findings=[{OK}, {ERROR}])',
    f'JudgeVerdict(verdict="ERROR", findings=[{OK}])',
    "JudgeVerdict.from_findings([])",
    'JudgeVerdict.from_findings([{"level": "ERROR", "title": "Empty"}])',
    'JudgeVerdict.model_validate({"verdict": "OK", "findings": []})',
]


def build(expression):
    return eval(expression, {name: getattr(agentme_tools, name) for name in ("JudgeFinding", "JudgeVerdict")})


@pytest.mark.parametrize("expression", VALID, ids=lambda text: text[:70])
def test_what_the_runtime_accepts_passes(expression):
    build(expression)
    assert findings("judge-verdict", f"x = {expression}") == []


@pytest.mark.parametrize("expression", INVALID, ids=lambda text: text[:70])
def test_what_the_runtime_refuses_fires_once(expression):
    with pytest.raises(ValidationError):
        build(expression)
    assert len(findings("judge-verdict", f"def anywhere():\n    return {expression}")) == 1


@pytest.mark.parametrize(
    "code",
    [
        body("return JudgeFinding(level=state.level, title=state.title)"),
        body('return JudgeFinding(level="ERROR", **state)'),
        body('return JudgeFinding(level="ERROR", title=f"{state} a b c", reason=state.a, details=state.b)'),
        body("found = []", f"if state: found.append({ERROR})", 'return JudgeVerdict(verdict="ERROR", findings=found)'),
        body(f"found = [{OK}]", "extend(found)", 'return JudgeVerdict(verdict="ERROR", findings=found)'),
        body(f'return JudgeVerdict(verdict="ERROR", findings=[{OK}, *state])'),
        body('return JudgeVerdict(verdict="ERROR", findings=[JudgeFinding(**each) for each in state])'),
        body('level = "ERROR"', 'if state: level = "OK"', 'return JudgeFinding(level=level, title="Fine")'),
        body(f'return JudgeVerdict(verdict="OK" if state else "ERROR", findings=[{OK} if state else {ERROR}])'),
        body("with pytest.raises(ValueError):", "    JudgeFinding()"),
        'level = "BAD"\n' + body('return JudgeFinding(level=level, title="Fine")', head="def work(level):"),
        FROM_FINDINGS.format(f"findings or [{OK}]"),
        "FOUND = []\n" + body("return JudgeVerdict.from_findings(FOUND)"),
        "from other import JudgeFinding\nJudgeFinding(level=3)",
        "class JudgeVerdict(BaseModel):\n    score: int\nJudgeVerdict(score=1)",
        OWN_VERDICT + 'JudgeVerdict("ERROR", [JudgeFinding("ERROR", "Empty", "No answer.", "It MUST answer.")])',
        OWN_VERDICT + 'class Level(Enum):\n    OK = 0\nJudgeFinding(Level.OK, "Fine")',
    ],
)
def test_what_is_not_certain_passes(code):
    assert findings("judge-verdict", code) == []


@pytest.mark.parametrize(
    "code",
    [
        f"TITLE = {words(12)}\n" + body('return JudgeFinding(level="OK", title=TITLE)'),
        body(f"found = [{ERROR}]", 'return JudgeVerdict(verdict="OK", findings=found)'),
        body(f"bad = {ERROR}", "print(bad)", 'return JudgeVerdict(verdict="INFO", findings=[bad, *state])'),
        body('return JudgeFinding(level="OK" if state else "BAD", title="Fine")'),
        "from agentme_tools import JudgeFinding as F\nF(level='ERROR', title='Empty')",
        "import agentme_tools as at\nclass A:\n    def f(self): return lambda: at.JudgeFinding(level='OK')",
        OWN_VERDICT + 'JudgeFinding("ERROR", "Empty")',
        OWN_VERDICT + 'JudgeVerdict("OK")',
        FROM_FINDINGS.format("findings"),
        OWN_VERDICT + f'JudgeVerdict("OK", [{ERROR}])',
        OWN_VERDICT + 'class Level(Enum):\n    ERROR = 3\nJudgeFinding(Level.ERROR, "Empty")',
    ],
)
def test_other_spellings_fire(code):
    assert len(findings("judge-verdict", code)) == 1


@pytest.mark.parametrize(
    "code",
    [
        "def note(level, title): return JudgeFinding(level=level, title=title)\n"
        + body('return JudgeVerdict.from_findings([note("ERROR", "Empty")])'),
        body('return {"evaluate_draft_result": {"verdict": "OK", "findings": []}}'),
    ],
)
def test_a_judge_is_followed(code):
    assert len(node_findings("judge-verdict", "evaluate_draft", code)) == 1


def test_each_level_of_a_conditional_needs_its_fields():
    written = body('return JudgeFinding(level="OK" if state["draft"] else "ERROR", title="Length")')
    [finding] = findings("judge-verdict", written)
    assert "ERROR finding has no `reason`" in finding.message
    told_apart = body('level = "OK" if unknown() else "ERROR"', 'if is_ok(level): JudgeFinding(level=level, title="A")')
    assert findings("judge-verdict", told_apart) == []


@pytest.mark.parametrize(("fixed", "count"), [(9, 0), (10, 1)])
def test_the_fixed_words_of_an_f_string_count(fixed, count):
    code = body(f'return JudgeFinding(level="OK", title=f"{"word " * fixed}{{state.a + state.b}}")')
    assert len(findings("judge-verdict", code)) == count
