"""Where a module takes settings from its environment."""

import re
from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.source import syntax
from agentme_tools.source.modules import Module

READERS = ("environ", "environb", "getenv", "getenvb")


def environment_reads(module: Module) -> Iterator[Place]:
    """Each use of `os.environ` or `os.getenv`, however they are imported."""
    records = list(syntax.walk(module.facts.body))
    imports = [record for record in records if isinstance(record, syntax.Import)]
    modules = {
        own.alias or "os"
        for own in imports
        if not own.name and (own.module == "os" or (own.module[:3] == "os." and not own.alias))
    }
    readers = {own.alias or own.name for own in imports if own.module == "os" and own.name in READERS}
    for record in records:
        match record:
            case syntax.Name(id=name) if name in readers:
                yield Place(module.file, record.start, record.end)
            case syntax.Chain(base=syntax.Name(id=name), links=[syntax.Attribute() as link, *_]):
                if name in modules and link.name in READERS:
                    yield Place(module.file, record.start, link.end)


def dotenv_loads(module: Module) -> Iterator[Place]:
    """Each import of `dotenv`, and each `env_file` by which pydantic's settings would load one."""
    records = list(syntax.walk(module.facts.body))
    if any(
        isinstance(own, syntax.Import) and not own.level and own.module.split(".")[0] == "dotenv" for own in records
    ):
        for found in re.finditer(
            r"(?m)(?:^|(?<=[\r;:]))[ \t]*((?:from|import)\b[\w, \t]*?\bdotenv\b)", module.file.text
        ):
            yield Place(module.file, *found.span(1))
    for record in records:
        match record:
            case syntax.Argument(keyword="env_file" | "_env_file", value=value):
                if ".env" in (place := Place(module.file, value.start, value.end)).text:
                    yield place
