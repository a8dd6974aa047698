"""Looking for names in a file's bytes, to tell whether it is worth a parse."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set

from agentme_tools.source.scanning import COMMENT, STRING

_STRING_OR_COMMENT = re.compile(f"{STRING}|{COMMENT}".encode(), re.DOTALL)
_WORDS_ALONE = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))


def without_prose(content: bytes) -> bytes:
    """Examples in docstrings and comments are no reason to parse a file."""

    def unless_prose(found: re.Match[bytes]) -> bytes:
        is_long = found[0].startswith((b'"""', b"'''"))
        is_kept = content[found.start() - 1 : found.start()] in (b"f", b"F") if is_long else found[0][:1] != b"#"
        return found[0] if is_kept else b""

    code = _STRING_OR_COMMENT.sub(unless_prose, content)
    return content if code.count(b'"""') % 2 or code.count(b"'''") % 2 else code


def after(names: Iterable[str], mark: str, *, unless_after: Iterable[str] = (r"\w",)) -> str:
    """A pattern for one of `names` and then `mark`, such as `(`. What it matches is the mark alone.

    `re` skips quickly to a pattern's first character, but tries a choice of words at every position.
    """
    mark, by_length = re.escape(mark), defaultdict(list)
    for name in sorted(names):
        by_length[len(name)].append(re.escape(name))
    start = "".join(f"(?<!{before})" for before in unless_after)
    behind = (f"(?<={start}(?:{'|'.join(group)}){mark})" for group in by_length.values())
    return f"{mark}(?:{'|'.join(behind)})"


def whole_word(word: str) -> str:
    """A pattern for it that starts with the word itself, for the same reason."""
    return rf"{re.escape(word)}(?<!\w{re.escape(word)})(?!\w)"


def words_in(content: bytes, words: Set[bytes]) -> set[bytes]:
    """Those of `words` that occur as whole words. They must be ASCII."""
    return set(frozenset(words).intersection(content.translate(_WORDS_ALONE).split()))
