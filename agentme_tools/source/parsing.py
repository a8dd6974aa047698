"""Parsing text with libcst, within the limits."""

import gc
import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from agentme_tools.files.text import SourceError
from agentme_tools.source.limits import allow_deep_recursion, check_nesting, check_size

if TYPE_CHECKING:
    import libcst

T = TypeVar("T")
_STACK_BYTES = 250 * 1024 * 1024
_DEPTH_FOR_MAIN_STACK = 150


def with_tree(text: str, use: Callable[["libcst.Module"], T]) -> T:
    """Parse `text` and pass the tree to `use`, on a stack that is deep enough for anything within the limits."""
    check_size(len(text))
    depth = check_nesting(text)
    allow_deep_recursion()
    collecting = gc.isenabled()
    gc.disable()  # A tree has no cycles, and looking for them doubles the time.
    try:
        if depth <= _DEPTH_FOR_MAIN_STACK and threading.current_thread() is threading.main_thread():
            return use(_parse(text))
        return _on_deep_stack(lambda: use(_parse(text)))
    except RecursionError as error:
        raise SourceError("its expressions are past the nesting limit. Simplify it, or exclude it.") from error
    finally:
        if collecting:
            gc.enable()


def _on_deep_stack(work: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    usual_stack = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(usual_stack)
    if errors:
        raise errors[0]
    return results[0]


def _parse(text: str) -> "libcst.Module":
    import libcst

    try:
        return libcst.parse_module(text)
    except libcst.ParserSyntaxError as error:
        raise _syntax_error(text, error) from error
    except (libcst.CSTValidationError, libcst.CSTLogicError, SyntaxError) as error:
        raise SourceError(f"it isn't valid Python: {error}") from error


def _syntax_error(text: str, error: "libcst.ParserSyntaxError") -> SourceError:
    message = re.sub(
        r"^(?:parser|tokenizer) error: (?:error at \d+:\d+: )?| at byte range [\d.]+", "", error.message
    ).strip()
    if message.startswith("expected one of") and len(message) > 60:
        message = "invalid syntax"
    line, column = error.raw_line, error.raw_column + 1
    if error.message.startswith("tokenizer"):
        line, column = _tokenizer_position(text) or (line, column)
    return SourceError(f"it isn't valid Python: {message}.", line, column)


def _tokenizer_position(text: str) -> tuple[int, int] | None:
    """libcst reports every tokenizer error at line 1, so ask Python's tokenizer where it is."""
    import io
    import tokenize

    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.ERRORTOKEN and token.string.strip():
                return token.start[0], token.start[1] + 1
    except tokenize.TokenError as error:
        return error.args[1][0], max(1, error.args[1][1])
    except SyntaxError as error:
        return error.lineno or 1, error.offset or 1
    return None
