import shutil
import subprocess

import pytest

from agentme_tools.lint.makefiles import can_make, defines_target, reaches_eval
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
    "E := $(filter-out %-a,$(wildcard evals/eval-*))\n.PHONY: $(E)\neval: $(E)\n$(E):\n\t$(MAKE) -C $@ eval",
    "-include .env\neval:\n\t@true",
]


@pytest.mark.parametrize(("text", "reaches"), [(text, text in REACHING) for text in REACHING + MISSING])
def test_agrees_with_make(text, reaches, tmp_path):
    assert reaches_eval(text, "eval-a", OTHERS.get) is reaches
    if shutil.which("make"):
        write_tree(tmp_path, {path: content.encode() for path, content in {**OTHERS, "Makefile": text}.items()})
        done = subprocess.run(["make", "eval"], cwd=tmp_path, capture_output=True, text=True)
        assert ("REACHED-A" in done.stdout) is reaches, done.stderr


def test_what_cannot_be_seen_counts_only_when_files_can_be_read():
    assert reaches_eval("include absent.mk", "eval-a", {}.get)
    assert not reaches_eval("include absent.mk", "eval-a")
    assert reaches_eval("eval:\n\t./scripts/evals.sh", "eval-a", {}.get)


def test_a_target_is_a_rule_and_nothing_else():
    assert defines_target("a eval b: c", "eval")
    assert not any(defines_target(text, "eval") for text in (".PHONY: eval", "eval := 1", "eval: X = 1", "# eval:"))
    assert can_make("include ../common.mk", "run", {"evals/common.mk": "run:"}.get, "evals/eval-a")
    assert not can_make("include ../common.mk", "eval", {"evals/common.mk": "run:"}.get, "evals/eval-a")


@pytest.mark.parametrize(
    ("text", "reaches"),
    [
        ("A = $(A) $(A)\neval: $(A)", False),
        ("A := xx\n" + "A := $(A)$(A)\n" * 60 + "eval: $(A)", False),
        ("eval: $(" + "$(" * 500, False),
        ("include Makefile\neval:\n\techo 'unclosed", False),
        ("eval: ax\na%: a%x\n\t@true", True),
    ],
    ids=["recursion", "doubling", "brackets", "own include", "growing pattern"],
)
def test_a_makefile_that_never_ends_gets_an_answer(text, reaches):
    assert reaches_eval(text, "eval-a", {"Makefile": text}.get) is reaches
