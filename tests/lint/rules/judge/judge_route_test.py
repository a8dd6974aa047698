import pytest

from tests.support.conventions import STATE, body, findings, one_node

RESULT = 'state["evaluate_draft_result"]'
JUDGE = "@judge\ndef work(state): return FINE"


def check(*lines, before="", judge=JUDGE, source="evaluate_draft", path_map="None", files=None):
    route = f'review_workflow.add_conditional_edges("{source}", route, {path_map})'
    router = body(*lines, head="def route(state):")
    return findings("judge-route", STATE, before, judge, router, one_node("evaluate_draft"), route, files=files)


def choice(test):
    return f'return "a" if {test} else "b"'


@pytest.mark.parametrize(
    "lines",
    [
        [choice(f'{RESULT}.verdict == "OK" or state["attempts"] > 2')],
        [choice(f'{RESULT}.verdict not in {{"OK", "INFO"}}')],
        [choice('state.evaluate_draft_result.verdict != "ERROR"')],
        [choice(f'{RESULT}["verdict"] == "OK"')],
        [choice(f'{RESULT}.verdict.lower() == "ok"')],
        [choice(f'{RESULT}.verdict == "OK" and state["mode"] == "quick"')],
        ['result = state.get("evaluate_draft_result")', choice('result is None or result.verdict == "ERROR"')],
        [f"match {RESULT}.verdict:", '    case "OK" | "INFO": return "a"', '    case _: return "b"'],
        [f"match {RESULT}:", '    case JudgeVerdict(verdict="OK"): return "a"', '    case _: return "b"'],
        [f'return {{"OK": "a", "ERROR": "b"}}.get({RESULT}.verdict, "b")'],
        [choice('all(state[k].verdict == "OK" for k in ["evaluate_draft_result"])')],
        [choice('any(v.verdict == "ERROR" for k, v in state.items() if k.endswith("_result"))')],
        [choice(f"unknown({RESULT})")],
        ["return unknown(state)"],
        [f"result = {RESULT}", 'level = result.verdict if result else "NONE"', choice('level == "NONE"')],
    ],
)
def test_a_router_that_reads_the_level_passes(lines):
    assert check(*lines) == []


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ([choice(f'{RESULT}.verdict == "PASS"')], 'Did you mean `"OK"`'),
        ([choice(f'"warn" != {RESULT}.verdict')], 'Did you mean `"WARNING"`'),
        ([choice(f'{RESULT}.verdict in ("OK", "fine")')], '`"fine"`'),
        ([f"match {RESULT}.verdict:", '    case "FAIL": return "a"', 'return "b"'], '`"FAIL"`'),
        ([f'return {{"OK": "a", "BAD": "b"}}[{RESULT}.verdict]'], '`"BAD"`'),
        ([choice(f"{RESULT}.findings")], "reads `findings`"),
        ([choice(f'{RESULT}.verdict == "OK" and len({RESULT}.findings) < 2')], "reads `findings`"),
        ([f"result = {RESULT}", choice('any(f.level == "ERROR" for f in result.findings)')], "reads `findings`"),
        ([choice(f'{RESULT}.model_dump()["findings"]')], "reads `findings`"),
        ([choice('state["attempts"] > 2')], "ignores"),
        (['return "a"'], "ignores"),
        ([choice(RESULT)], "ignores"),
        ([choice(f'{RESULT} == "OK"')], "whole verdict"),
    ],
)
def test_a_router_that_misreads_the_verdict_fires(lines, said):
    [finding] = check(*lines)
    assert said in finding.full_message


def test_helpers_and_constants_in_other_files_are_followed():
    files = {"rules.py": 'GOOD = ("OK", "GREAT")\ndef passed(result): return result.verdict in GOOD'}
    [finding] = check(choice(f"passed({RESULT})"), before="from rules import passed", files=files)
    assert "GREAT" in finding.message


@pytest.mark.parametrize("level", ["class Level(Enum):\n    OK = 0", 'class Level(StrEnum):\n    OK = "ok"'])
def test_an_enum_may_stand_for_a_level(level):
    assert check(choice(f"{RESULT}.verdict == Level.OK"), before=level) == []


def test_a_path_map_is_a_comparison():
    [finding] = check(f"return {RESULT}.verdict", path_map='{"OK": END, "FAIL": END}')
    assert finding.place.text == '"FAIL"'


def test_a_verdict_under_another_key_is_followed():
    judge = 'def work(state): return {"quality": FINE}'
    assert check(choice('state["quality"].verdict == "OK"'), judge=judge) == []
    assert len(check(choice('state["quality"].findings'), judge=judge)) == 1


def test_a_list_of_verdicts_may_be_read():
    judge = 'def work(state): return {"history": [FINE]}'
    assert check(choice('state["history"][-1].verdict == "OK"'), judge=judge) == []


def test_a_later_router_is_checked_only_for_its_comparisons():
    assert check(choice(f"{RESULT}.findings"), source="other_step") == []
    assert len(check(choice(f'{RESULT}.verdict == "ok"'), source="other_step")) == 1


def test_searching_the_text_of_a_verdict_fires():
    [finding] = check(choice(f'"ERROR" in str({RESULT})'))
    assert "searches" in finding.message
    assert check(f"print(str({RESULT}))", choice(f'{RESULT}.verdict == "OK"')) == []


def test_logging_a_verdict_is_not_deciding_by_it():
    [finding] = check(f'log.info("%s", {RESULT})', 'return "a"', before="import logging\nlog = logging.getLogger()")
    assert "ignores" in finding.message
