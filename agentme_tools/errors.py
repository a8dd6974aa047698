"""The errors that users see. Each message says what to do next."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum


class ExitStatus(IntEnum):
    OK = 0
    FAILED = 1
    COULD_NOT_RUN = 2
    INCONCLUSIVE = 3
    INTERRUPTED = 130


class AgentmeError(Exception):
    """The root of every error that agentme-tools raises on purpose."""


class MissingExtraError(AgentmeError):
    """A library of the `runtime` extra is not installed."""


@contextmanager
def needs_runtime_extra(purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        from agentme_tools.installation import requirement

        raise MissingExtraError(
            f"{purpose} needs the `runtime` extra ({error.name} is missing). "
            f'Install it with: pip install "{requirement("runtime")}"'
        ) from error


def explain(error: BaseException) -> str:
    """Any error as the message that a command ends with."""
    if isinstance(error, AgentmeError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return f"unexpected {type(error).__name__}: {error}. Run again with --verbose to see where."


def escape_unencodable_output() -> None:
    """Users' text must not crash a terminal that lacks one of its characters."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a typo of."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def typo_of(word: str, known: Iterable[str]) -> str | None:
    """Like `closest`, but only a word that differs by no more than a slip of the finger."""
    guess = closest(word, known)
    is_slip = guess is not None and abs(len(guess) - len(word)) <= 1 and len(set(guess) ^ set(word)) <= 2
    is_numbered = guess is not None and any(map(str.isdigit, set(guess) ^ set(word)))
    return guess if is_slip and guess != word and not is_numbered else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing."""
    match = closest(word, known)
    return f" Did you mean `{match}`?" if match else ""
