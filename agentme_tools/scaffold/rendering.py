"""Template trees to files in memory. A tree mirrors what it generates, and `.jinja` marks what is rendered."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATE_SUFFIX = ".jinja"
LINE_LENGTH = 120
_LINE_SEPARATORS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def shipped_folder(name: str) -> Path:
    """`templates` or `.xdrs`, which lie inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def read_tree(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def render_tree(tree: str, values: Mapping[str, object], into: Path = Path()) -> dict[Path, bytes]:
    """Render `templates/<tree>`. The names of files and folders take variables too."""
    environment = _environment()
    files = {}
    for path, content in read_tree(shipped_folder("templates") / tree).items():
        name = path.as_posix()
        if name.endswith(TEMPLATE_SUFFIX):
            content = environment.get_template(f"{tree}/{name}").render(values).encode(errors="backslashreplace")
        files[into / environment.from_string(name.removesuffix(TEMPLATE_SUFFIX)).render(values)] = content
    return files


def python_string(text: str) -> str:
    """A string literal, quoted as ruff would."""
    literal = repr(text)
    if literal[0] == '"' or text.count('"') > text.count("'"):
        return literal
    return '"' + literal[1:-1].replace("\\'", "'").replace('"', '\\"') + '"'


def json_text(value: object, indent: int | None = None) -> str:
    """Readable JSON, without the separators at which editors and `splitlines` would break a row in two."""
    return json.dumps(value, ensure_ascii=False, indent=indent).translate(_LINE_SEPARATORS)


def import_line(module: str, *names: str) -> str:
    """An import statement, wrapped as ruff would, however long the user's names are."""
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= LINE_LENGTH:
        return line
    return f"from {module} import (\n" + "".join(f"    {name},\n" for name in names) + ")"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(shipped_folder("templates")),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["python"] = python_string
    environment.filters["json"] = json_text
    environment.globals["import_line"] = import_line
    return environment
