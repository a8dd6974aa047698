"""Roles, levels and name patterns of the standard."""

import re
from pathlib import Path
from typing import Literal

Role = Literal["llm", "step", "tool", "agent", "judge"]
FindingLevel = Literal["OK", "INFO", "WARNING", "ERROR"]

LEVELS: tuple[FindingLevel, ...] = ("OK", "INFO", "WARNING", "ERROR")
"""In rising severity."""

WORD_LIMITS = {"title": 10, "reason": 30, "details": 400, "fix": 200}
"""Each text of a finding stays under this many words."""

REQUIRED_UNLESS_OK = ("reason", "details")

JUDGE_PREFIX = "evaluate_"
ROLE_SUFFIXES: dict[Role, str] = {"llm": "_llm", "step": "_step", "tool": "_tool", "agent": "_agent"}

SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*")
EVAL_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
EVAL_PREFIX = "eval-"
_TEST_FILE = re.compile(r"test_.*|.*_test|conftest|tests")
_TEST_FOLDER = re.compile(r"tests?|\w+_tests|tests_\w+")


def role_of(node_name: str) -> Role | None:
    """The role that a node's name declares. The judge's prefix wins over a suffix."""
    if node_name.startswith(JUDGE_PREFIX) and node_name != JUDGE_PREFIX:
        return "judge"
    return next((role for role, suffix in ROLE_SUFFIXES.items() if node_name.endswith(suffix)), None)


def result_key(judge_name: str) -> str:
    """The state key under which a judge's verdict is stored."""
    return f"{judge_name}_result"


def verdict_keys(judge_name: str) -> tuple[str, str]:
    """Both names that the standard has for that key."""
    return result_key(judge_name), f"{judge_name}_verdict"


def is_test_code(path: Path, root: Path) -> bool:
    """Whether a file is a test or helps tests, by its name and its folders below the project's root."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    return bool(_TEST_FILE.fullmatch(path.stem)) or any(map(_TEST_FOLDER.fullmatch, folders))


def count_words(text: str) -> int:
    return len(text.split())


def name_words(name: str) -> list[str]:
    """The lower-case words of a name in any spelling: `HTTPOrder-check2` gives http, order, check2."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def snake_case(name: str) -> str:
    return "_".join(name_words(name))


def pascal_case(name: str) -> str:
    return "".join(word.capitalize() for word in name_words(name))
