import shutil
import subprocess

import pytest

from agentme_tools.lint.makefiles import Makefile, reaches
from tests.support.files import write_tree

CALL = "$(MAKE) -C evals/eval-a eval"
OTHERS = {
    "evals/eval-a/Makefile": "run:\n\t@true\neval:\n\t@echo REACHED-A\n",
    "evals/eval-ab/Makefile": "eval:\n\t@true\n",
    "evals/Makefile": "all:\n\t$(MAKE) -C eval-a eval\nother:\n\t$(MAKE) -C eval-ab eval\n",
    "evals.mk": f"eval:\n\t{CALL}\n",
}
REACHING = [
    f"eval:\n\t{CALL}",
    f"eval: ; @{CALL}",
    f"eval:\r\n\t{CALL} ARGS=x\n",
    f"eval:: a\neval:: ; @true\na:\n\t+{CALL}",
    f"eval:\n\t$(MAKE) a\na:\n\n# note\n\t{CALL}",
    f".RECIPEPREFIX = >\neval:\n> {CALL}",
    f"eval:\nifndef SKIP\n\t{CALL}\nendif",
    "eval:\n\tmake eval -s --directory=./evals/eval-a/",
    "eval:\n\t${MAKE} \\\n\t  -C 'evals/eval-a' eval $(ARGS)",
    "eval:\n\tcd evals/eval-a && $(MAKE) eval",
    "eval:\n\t(cd evals/eval-ab && $(MAKE) eval); (cd evals/eval-a && $(MAKE) eval)",
    'eval:\n\t@for d in evals/eval-*/; do $(MAKE) -C "$$d" eval || exit 1; done',
    "eval:\n\tfor n in ab a; do \\\n\t$(MAKE) -C evals/eval-$${n} eval; done",
    "eval:\n\tfor f in evals/*/Makefile; do $(MAKE) -C $$(dirname $$f) eval; done",
    "eval:\n\tfind evals -maxdepth 1 -name 'eval-*' -exec $(MAKE) -C {} eval \\;",
    "eval:\n\tls -d evals/eval-* | xargs -I{} $(MAKE) -C {} eval",
    "E := $(patsubst %/Makefile,%,$(wildcard evals/eval-*/Makefile))\n.PHONY: $(E)\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval",  # noqa: E501
    "E = $(dir $(wildcard evals/eval-*/Makefile))\neval:\n\t$(foreach d,$(E),$(MAKE) -C $(d) eval &&) true",
    "E = ab\nE += a\neval: $(E:%=run-%)\nrun-%:\n\t$(MAKE) -C evals/eval-$* eval",
    "E = $(addsuffix .go,$(notdir $(wildcard evals/eval-*)))\neval: $(E)\n$(E): %.go:\n\t$(MAKE) -C evals/$* eval",
    "E := $(shell ls -d evals/eval-*)\n.PHONY: $(E)\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval",
    "E := $(shell ls evals | grep eval-)\neval: $(addprefix run-,$(E))\nrun-%:\n\t$(MAKE) -C evals/$* eval",
    "define go\n$(MAKE) -C evals/$(1) eval\nendef\neval:\n\t$(call go,eval-a)",
    "define go\neval::\n\t$$(MAKE) -C evals/$(1) eval\nendef\n$(eval $(call go,eval-a))",
    "ROOT := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))\neval:\n\t$(MAKE) -C $(ROOT)evals/eval-a eval",
    "eval:\n\t$(MAKE) -C $(CURDIR)/evals/eval-a eval",
    "eval:\n\t$(MAKE) -C evals",
    "include evals.mk",
]
MISSING = [
    "",
    ".PHONY: eval",
    f"test:\n\t{CALL}\neval:\n\t@true",
    f"eval:\n\t# {CALL}\n#\t{CALL}",
    f"eval:\n\t@echo {CALL}",
    f"eval: a\na: eval\nb:\n\t{CALL}",
    "eval:\n\t$(MAKE) -C evals/eval-ab eval",
    "eval:\n\t$(MAKE) -C evals/eval-a run $(ARGS)",
    "eval:\n\t$(MAKE) -C evals/eval-a",
    "eval:\n\tcd evals/eval-a\n\t$(MAKE) run",
    "eval:\n\t$(MAKE) -C evals other",
    "E = ab\neval:\n\tfor n in $(E); do $(MAKE) -C evals/eval-$$n eval; done",
    "-include .env\neval:\n\t@true",
]


def answer(text, eval_path="evals/eval-a"):
    return reaches({**OTHERS, "Makefile": text}.get, "eval", eval_path, "eval")


@pytest.mark.parametrize("text", REACHING + MISSING)
def test_agrees_with_make(text, tmp_path):
    assert (answer(text) != "no") is (text in REACHING)
    if shutil.which("make"):
        write_tree(tmp_path, {path: content.encode() for path, content in {**OTHERS, "Makefile": text}.items()})
        done = subprocess.run(["make", "eval"], cwd=tmp_path, capture_output=True, text=True)
        assert ("REACHED-A" in done.stdout) is (text in REACHING), done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "include absent.mk",
        "eval:\n\t./scripts/evals.sh",
        "E := $(filter-out %-a,$(wildcard evals/eval-*))\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval",
        "E := $(addprefix evals/eval-,b c)\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval",
    ],
)
def test_what_a_script_or_a_function_decides_is_left_open(text):
    assert answer(text) == "maybe"


@pytest.mark.parametrize("text", [text for text in REACHING if "*" in text and "E = ab" not in text])
def test_a_listing_surely_finds_an_eval_that_is_yet_to_be_written(text):
    assert answer(text, "evals/eval-new") == "yes"


def test_a_listing_of_the_wrong_depth_is_not_trusted():
    listing = "E := $(wildcard {})\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval"
    assert answer(listing.format("evals/*/eval-*"), "evals/orders/eval-a") == "yes"
    assert answer(listing.format("evals/eval-*"), "evals/orders/eval-a") != "yes"


def test_a_target_is_a_rule_and_nothing_else():
    assert Makefile("\na eval b: c", {}.get).line_of("eval") == 2
    for text in (".PHONY: eval", "eval := 1", "eval: X = 1", "# eval:"):
        assert not Makefile(text, {}.get).can_make("eval")
    including = Makefile("include ../common.mk", {"evals/common.mk": "run:"}.get, "evals/eval-a")
    assert including.can_make("run") and not including.can_make("eval")


@pytest.mark.parametrize(
    "text",
    [
        "A = $(A) $(A)\neval: $(A)",
        "A = $(A:x=y)\neval: $(A)",
        "A := xx\n" + "A := $(A)$(A)\n" * 60 + "eval: $(A)",
        "eval: $(" + "$(" * 500,
        "include Makefile\neval:\n\techo 'unclosed",
        "eval: ax\na%: a%x\n\t@true",
    ],
    ids=["recursion", "substitution", "doubling", "brackets", "own include", "growing pattern"],
)
def test_a_makefile_that_never_ends_gets_an_answer(text):
    assert answer(text) != "yes"


def test_two_listings_are_told_apart():
    text = (
        "E := $(wildcard evals/eval-*)\nL := $(addsuffix /lint,$(E))\neval: $(E)\nlint: $(L)\n"
        "$(E):\n\t$(MAKE) -C $@ eval\n$(L):\n\t$(MAKE) -C $(@D) lint"
    )
    goals = [("eval", "eval"), ("lint", "lint"), ("lint", "eval")]
    answers = [reaches({"Makefile": text}.get, target, "evals/eval-a", goal) for target, goal in goals]
    assert answers == ["yes", "yes", "maybe"]
