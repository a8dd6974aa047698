import pytest

from agentme_tools.lint.makefiles import reaches
from agentme_tools.scaffold.evals.makefile_hook import plan_hook
from agentme_tools.scaffold.plan import Plan
from tests.support.files import write_tree
from tests.support.scaffolds import run

FIRST = b"first:\n\t@echo own default\n"
MAKEFILES = {
    "no eval": FIRST,
    "no last newline": FIRST.rstrip(),
    "own eval": FIRST + b"eval: first\n\t@echo own eval\n",
    "double colon": FIRST + b"eval::\n\t@echo own eval\n",
    "double colon, by a variable": FIRST + b"GOAL = eval\n$(GOAL)::\n\t@echo own eval\n",
    "double colon, continued": FIRST + b"lint\teval \\\n  other::\n\t@echo own eval\n",
    "double colon, included": FIRST + b"include double/more.mk\n",
    "double colon, only in a define": FIRST + b"define RULE\neval::\nendef\neval:\n\t@echo own eval\n",
    "recipe that reads its prerequisites": FIRST + b"eval: Makefile\n\t@cat $^ >/dev/null && echo own eval\n",
    "recipe that is a script": FIRST + b"eval:\n\t@true old.sh; echo own eval\n",
    "recipe with an unknown command": FIRST + b"eval:\n\t@$(RUNNER) echo own eval\n",
    "eval in an included file": FIRST + b"include more.mk\n",
    "include of an unknown file": FIRST + b"-include $(shell echo none.mk)\n",
    "CRLF": (FIRST + b"eval:\n\t@echo own eval\n").replace(b"\n", b"\r\n"),
    "Latin-1": b"# caf\xe9\n" + FIRST,
    "continued last line": FIRST + b"FILES = a \\\n",
    "recipe prefix": b".RECIPEPREFIX = >\nfirst:\n>@echo own default\n",
    "target of the same name": FIRST + b"eval-tone:\n\t@echo unrelated\n",
    "eval of a longer name": FIRST + b"eval:\n\t@echo own eval evals/eval-tone-long\n",
    "only in a comment": FIRST + b"# eval:\n#\t$(MAKE) -C evals/eval-tone eval\n",
}


def add_eval(root, folder):
    plan = Plan(root)
    plan_hook(plan, folder)
    plan.apply()
    write_tree(root, {f"evals/{folder}/Makefile": f"eval:\n\t@echo ran {folder}.\n".encode()})
    return " ".join(plan.notes)


@pytest.mark.parametrize("before", MAKEFILES.values(), ids=MAKEFILES)
def test_make_runs_the_new_evals_and_all_that_it_ran_before(tmp_path, before):
    included = {"more.mk": b"eval:\n\t@echo own eval\n", "double/more.mk": b"eval::\n\t@echo own eval\n"}
    write_tree(tmp_path, {"Makefile": before, **included})
    add_eval(tmp_path, "eval-tone")
    add_eval(tmp_path, "eval-facts")

    after = (tmp_path / "Makefile").read_bytes()
    assert after.startswith(before)
    assert after.count(b"\r\n") in (0, after.count(b"\n"))
    assert reaches({"Makefile": after.decode("latin-1")}.get, "eval", "evals/eval-tone", "eval") == "yes"
    printed = run("make", "--silent", "eval", cwd=tmp_path)
    assert (printed.count("ran eval-tone."), printed.count("ran eval-facts.")) == (1, 1)
    assert ("own eval" in printed) == (b"own eval" in before or b"more.mk" in before)
    assert "warning" not in printed
    assert "unrelated" not in printed
    assert run("make", cwd=tmp_path).strip() == "own default"


@pytest.mark.parametrize("name", ["GNUmakefile", "makefile"])
def test_the_file_that_make_reads_is_the_one_extended(tmp_path, name):
    add_eval(write_tree(tmp_path, {name: FIRST}), "eval-tone")
    assert "ran eval-tone." in run("make", "eval", cwd=tmp_path)


def test_a_recipe_prefix_from_an_included_file_is_followed(tmp_path):
    add_eval(write_tree(tmp_path, {"Makefile": b"include more.mk\n", "more.mk": b".RECIPEPREFIX = >\n"}), "eval-tone")
    assert "ran eval-tone." in run("make", "eval", cwd=tmp_path)


@pytest.mark.parametrize(
    ("before", "note"),
    [(b"%:\n\t$(MAKE) -C lib $@\n", "catch-all rule"), (b"eval:\n\t./evals.sh\n", "runs this eval twice")],
)
def test_what_the_addition_may_change_is_said(tmp_path, before, note):
    assert note in add_eval(write_tree(tmp_path, {"Makefile": before}), "eval-tone")


def test_a_missing_makefile_is_created(tmp_path):
    add_eval(tmp_path, "eval-tone")
    assert "ran eval-tone." in run("make", "eval", cwd=tmp_path)


WILDCARD = b"eval:\n\tfor each in evals/eval-*; do $(MAKE) -C $$each eval; done\n"


@pytest.mark.parametrize("before", [WILDCARD, b"include more.mk\n"])
def test_a_wildcard_that_reaches_the_eval_is_left_alone(tmp_path, before):
    add_eval(write_tree(tmp_path, {"Makefile": before, "more.mk": WILDCARD}), "eval-tone")
    assert (tmp_path / "Makefile").read_bytes() == before


def test_a_component_s_eval_joins_both_eval_and_lint(tmp_path):
    plan = Plan(write_tree(tmp_path, {"Makefile": b"lint:\n\t@echo own lint\n"}))
    plan_hook(plan, "orders/eval-tone", ("eval", "lint"))
    plan.apply()
    write_tree(tmp_path, {"evals/orders/eval-tone/Makefile": b"eval lint:\n\t@echo ran $@\n"})
    assert run("make", "--silent", "lint", "eval", cwd=tmp_path).splitlines() == ["ran lint", "own lint", "ran eval"]
