"""What a Makefile would do, worked out from its text. Where that can't be told, the answer is yes."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from agentme_tools.lint.makefiles.expansion import UNKNOWN
from agentme_tools.lint.makefiles.reading import Makefile, Reader
from agentme_tools.lint.makefiles.recipes import MakeCall, make_calls

MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
"""In the order in which make looks for them."""

_MAX_GOALS = 2_000


def _nothing(path: str) -> None:
    return None


def defines_target(text: str, target: str) -> bool:
    """Whether the text itself has a rule that names the target."""
    return target_line(text, target) is not None


def target_line(text: str, target: str) -> int | None:
    return next((rule.line for rule in Makefile(text, _nothing).rules if target in rule.targets), None)


def can_make(text: str, target: str, read: Reader, folder: str) -> bool:
    """Whether a rule, a pattern or an included file provides the target. `.PHONY` alone doesn't."""
    makefile = Makefile(text, read, folder)
    return not makefile.complete or any(makefile.rules_for(target))


def reaches_eval(text: str, eval_folder: str, read: Reader = _nothing, *, guess: bool = True) -> bool:
    """Whether `make eval`, with this root Makefile, runs `eval` in `evals/<eval_folder>`, which needn't exist yet.

    `read` gives the files that it includes or calls. Without it, only the text itself counts.
    Without `guess`, scripts and rules that can't be seen are taken not to run it.
    """
    goal = f"evals/{eval_folder}"
    files = ["evals", goal, *(f"{goal}/{name}" for name in ("Makefile", f"{eval_folder}.py", "dataset"))]
    makefiles: dict[str, Makefile | None] = {".": Makefile(text, read, files=files)}

    def makefile_in(folder: str) -> Makefile | None:
        if folder not in makefiles:
            found = next(filter(None, (read(f"{folder}/{name}") for name in MAKEFILE_NAMES)), None)
            makefiles[folder] = None if found is None else Makefile(found, read, folder, files)
        return makefiles[folder]

    pending = [(".", "eval")]  # an empty target is the default goal
    seen = set(pending)
    while pending and len(seen) < _MAX_GOALS:
        folder, target = pending.pop()
        makefile = makefile_in(folder)
        if makefile is None:
            continue
        if guess and not makefile.complete and read is not _nothing:
            return True
        for call in _calls_of(makefile, target or makefile.default_goal):
            if call.is_guess and not guess:
                continue
            there = posixpath.normpath(posixpath.join(folder, call.folder))
            if fnmatchcase(goal, there):
                own = makefile_in(goal)
                if any(fnmatchcase("eval", name) for name in call.goals or [own.default_goal if own else "eval"]):
                    return True
            if UNKNOWN not in there and not there.startswith(("..", "/")):
                steps = {(there, name) for name in call.goals or [""]}
                pending += steps - seen
                seen |= steps
    return bool(pending)


def _calls_of(makefile: Makefile, target: str) -> Iterator[MakeCall]:
    """What making one target sets off: its prerequisites, and the calls of make in its recipe."""
    if UNKNOWN in target:  # it could be any of them
        names = [name for rule in makefile.rules for name in rule.targets]
        yield MakeCall(".", [target, *(name.replace("%", UNKNOWN) for name in names if fnmatchcase(name, target))])
    for rule, stem in makefile.rules_for(target):
        needs = [name.replace("%", stem, 1) for name in rule.prerequisites if name != "|"]
        if needs:
            yield MakeCall(".", needs)
        automatic = {"@": target, "*": stem, "<": " ".join(needs[:1]), "^": " ".join(needs)}
        if UNKNOWN not in target:
            automatic |= {"@D": posixpath.dirname(target) or ".", "@F": posixpath.basename(target)}
        for command in rule.recipe:
            for line in makefile.expander.expand(command, automatic).split("\n"):
                yield from make_calls(line)
