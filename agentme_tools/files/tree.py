"""A project's files as the linter reads them: from disk or from unsaved text, and always on the record."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Self

from agentme_tools.files.discovery import SUFFIXES, find_sources, would_be_source
from agentme_tools.files.plain_text import decode_text
from agentme_tools.files.project_root import require_existing
from agentme_tools.files.text import SourceFile
from agentme_tools.files.tracking import Topic, Tracked, question

LAYOUT = "layout"
"""The topic of which files and folders there are."""
MAX_FILE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000
_ENV_TEXT = re.compile(r"((?<![^\r\n])[ \t]*(?:export +)?\w+ *=|# agentme: ignore[\w-]*\[[\w, -]*\])|[^\r\n]")
"""Any character of a `.env` file or, in the group, what may be shown: a variable's name or a suppression."""
_BY_PRODUCTS = ("__pycache__", ".cache")


class FileTree(Tracked):
    """`paths` are what the user asked about; the whole of `root` is still there to resolve against."""

    def __init__(self, root: Path, paths: Sequence[Path] = (), *, exclude: Sequence[str] = ()) -> None:
        super().__init__()
        require_existing(paths)
        self.root, self.exclude = absolute(root), exclude
        self._paths = [absolute(path) for path in paths] or [self.root]
        self._overlay: Mapping[Path, bytes] = {}

    def overlaid(self, overlay: Mapping[Path, bytes]) -> Self:
        """The same files, with these bytes and no others in place of what is on disk. A file may be new."""
        changed = [path for path in {*overlay, *self._overlay} if overlay.get(path) != self._overlay.get(path)]
        is_same_layout = all(map(os.path.lexists, overlay.keys() ^ self._overlay.keys()))
        edited = self._forgetting(changed if is_same_layout else [*changed, *self._wider_topics])
        edited._overlay = dict(overlay)
        return edited._forgetting(self._outdated_by(edited, self._hand_on_unchanged(edited, changed)))

    def reread(self, paths: Iterable[Path]) -> Self:
        """The same files, after these were changed, added or removed on disk. A folder stands for all in it."""
        prefixes = tuple(map(str, paths))
        suspect = [path for path in self._files_seen if str(path).startswith(prefixes)]
        reread = self._forgetting([*suspect, *self._wider_topics])
        self._hand_on_unchanged(reread, suspect)
        return reread

    @property
    def paths_seen(self) -> set[Path]:
        """The files and folders that anything was asked about, whether or not they exist."""
        layout = self._answers.get(LAYOUT, {})
        looked_for = (key[1] for key in layout if key[0] in ("listing", "is_file", "is_folder", "stamp"))
        stamped = (Path(name) for key, stamps in layout.items() if key[0] == "stamp" for name, *_ in stamps)
        return {*self._files_seen, *looked_for, *stamped}

    @property
    def _files_seen(self) -> list[Path]:
        return [topic for topic in self._answers if isinstance(topic, Path)]

    @property
    def _wider_topics(self) -> list[str]:
        return [topic for topic in self._answers if isinstance(topic, str)]

    def _hand_on_unchanged(self, successor: Self, paths: list[Path]) -> list[Path]:
        """Opening or saving a file leaves its bytes as they were, and so all that is known of it. Gives the others."""
        changed = []
        for path in paths:
            if successor._read(path) == self._answers.get(path, {}).get(("_read",)):
                successor._answers[path] = self._answers[path]
            else:
                changed.append(path)
        return changed

    def _outdated_by(self, edited: Self, changed: list[Path]) -> list[Topic]:
        """The wider topics that an edit of these files bears on."""
        return []

    @property
    def paths(self) -> list[Path]:
        return self._asked_paths()

    @property
    def named_files(self) -> list[Path]:
        """The sources named one by one. They count even where they are ignored or excluded."""
        return self._named_files()

    @property
    def files(self) -> list[Path]:
        """Every source of the project."""
        return self._files()

    @property
    def checked_files(self) -> frozenset[Path]:
        """The sources that the user asked about."""
        return self._checked_files()

    @question(LAYOUT)
    def is_named(self, path: Path) -> bool:
        return path in self._paths

    @question(LAYOUT)
    def is_source(self, path: Path) -> bool:
        """Whether it is one of `files`."""
        return path in self._file_set()

    @question(LAYOUT)
    def files_under(self, folder: Path) -> list[Path]:
        prefix = os.path.join(folder, "")  # noqa: PTH118 - comparing text is far quicker than comparing paths
        return [path for path in self.files if str(path).startswith(prefix)]

    @question(LAYOUT)
    def listing(self, folder: Path) -> frozenset[str]:
        """The names in a folder; none if it is no folder."""
        names = {path.relative_to(folder).parts[0] for path in self._unsaved() if folder in path.parents}
        with suppress(OSError):
            names.update(os.listdir(folder))  # noqa: PTH208 - names alone are needed
        return frozenset(names.difference(_BY_PRODUCTS))

    @question(LAYOUT)
    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path) or path in self._unsaved()  # noqa: PTH113 - Path.is_file raises on a name that is too long

    @question(LAYOUT)
    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path) or any(path in new.parents for new in self._unsaved())  # noqa: PTH112 - likewise

    @question(LAYOUT)
    def stamp(self, path: Path) -> list[tuple[str, int, int]]:
        """Changes when a file, or any in a folder, does. Ask it for what other code reads straight from disk."""
        inside = [] if self.is_file(path) else os.walk(path, followlinks=False)
        names = [os.path.join(top, name) for top, folders, files in inside for name in folders + files]  # noqa: PTH118
        found = (name for name in sorted([str(path), *names]) if "__pycache__" not in name and os.path.exists(name))  # noqa: PTH110
        return [(name, (status := os.stat(name)).st_size, status.st_ctime_ns) for name in found]  # noqa: PTH116

    @question(LAYOUT)
    def read_unseen(self) -> str:
        """Ask this where any file at all may have been read straight from disk: the result is then never cached."""
        return os.urandom(8).hex()

    def content(self, path: Path) -> bytes:
        """A file's bytes. Empty if it can't be read, and cut just past the size limit."""
        content = self._read(path)
        return content if isinstance(content, bytes) else b""

    def mentions(self, path: Path, words: Iterable[str]) -> bool:
        """Whether any of the words is anywhere in a file."""
        return self._mentions(path, tuple(words))

    @question()
    def text_file(self, path: Path) -> SourceFile | None:
        """A README, a Makefile, a lock file or other text that isn't Python. None if it can't be read.

        Reports show the lines of this text, so a `.env` file's values are blanked.
        """
        content = self._read(path)
        file = decode_text(path, content) if isinstance(content, bytes) else None
        if file and path.name.startswith(".env"):
            return SourceFile(path, _ENV_TEXT.sub(lambda part: part[1] or " ", file.text))
        return file

    @property
    def text_files_read(self) -> list[Path]:
        return [path for path, asked in self.reads.items() if isinstance(path, Path) and ("text_file",) in asked]

    @question()
    def digest(self, path: Path) -> str:
        content = self._read(path)
        return blake2b(content, digest_size=12).hexdigest() if isinstance(content, bytes) else content

    @question()
    def _read(self, path: Path) -> bytes | str:
        """A file's bytes, or why it has none."""
        if path in self._overlay:
            return self._overlay[path]
        if not self.is_file(path):  # Opening a named pipe would wait for ever.
            return "it is no file"
        try:
            with path.open("rb", buffering=0) as stream:
                too_large = os.fstat(stream.fileno()).st_size > size_limit(path)
                if too_large and path.suffix not in (".py", ".ipynb", ""):  # of a source, the start is still shown
                    return "it is too large"
                return stream.read(size_limit(path) + 1 if too_large else -1)
        except OSError as error:
            return error.strerror or type(error).__name__

    @question()
    def _mentions(self, path: Path, words: tuple[str, ...]) -> bool:
        content = self.content(path)
        return any(word.encode() in content for word in words)

    @question(LAYOUT)
    def _unsaved(self) -> list[Path]:
        """The files that aren't on disk yet."""
        return sorted(path for path in self._overlay if not os.path.lexists(path))

    @question(LAYOUT)
    def _asked_paths(self) -> list[Path]:
        return self._paths

    @question(LAYOUT)
    def _named_files(self) -> list[Path]:
        return [path for path in self._paths if path.is_file() and (path.suffix in SUFFIXES or self._is_script(path))]

    def _is_script(self, path: Path) -> bool:
        return not path.suffix and re.match(rb"#!.*\b(?:python|uv)", self.content(path)) is not None

    @question(LAYOUT)
    def _files(self) -> list[Path]:
        folders = dict.fromkeys([self.root, *(path for path in self._paths if path.is_dir())])
        found = [file for folder in folders for file in find_sources(self.root, folder, self.exclude)]
        unsaved = (path for path in self._unsaved() if would_be_source(self.root, path, self.exclude))
        return list(dict.fromkeys([*found, *unsaved, *self.named_files]))

    @question(LAYOUT)
    def _file_set(self) -> frozenset[Path]:
        return frozenset(self.files)

    @question(LAYOUT)
    def _checked_files(self) -> frozenset[Path]:
        if self._paths == [self.root]:
            return self._file_set()
        return frozenset([*self.named_files, *(file for path in self._paths for file in self.files_under(path))])


def absolute(path: Path) -> Path:
    """Without `..`, but with symlinks as the user spelled them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def size_limit(path: Path) -> int:
    """For a source. Other text, such as a lock file or a dataset, may be as long as a notebook."""
    return MAX_FILE_BYTES if path.suffix in (".py", "") else MAX_NOTEBOOK_BYTES
