"""The `[tool.agentme]` table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.files.project_standard import standard_of
from agentme_tools.files.pyproject import read_settings
from agentme_tools.lint import catalogue
from agentme_tools.standard import Standard

STATE_STYLES = ("snake", "pascal")


class Settings(NamedTuple):
    select: Sequence[str] = (catalogue.ALL,)
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    per_file_ignores: Sequence[tuple[str, Sequence[str]]] = ()
    state_style: Literal["snake", "pascal"] = "snake"
    baseline: Path | None = None
    strict: bool = False
    standard: Standard = Standard()


KEYS = [field.replace("_", "-") for field in Settings._fields]


def load_settings(root: Path) -> Settings:
    """From the root's `pyproject.toml`, else from `lib/pyproject.toml`, else the defaults."""
    return read_settings(root, lambda table: _parse(table, root))


def selected_rules(settings: Settings, select: Sequence[str] | None, ignore: Sequence[str]) -> list[str]:
    """The rules to run. A command line's `select` replaces the settings' choice, and its `ignore` narrows it."""
    for option, words in (("--select", select or ()), ("--ignore", ignore)):
        _selectors(list(words), option)
    chosen = _choose(settings.select, settings.ignore) - catalogue.expand(ignore)
    if select is not None:
        chosen = _choose(select, ignore)
    # A run that skips a file must say so whatever is selected, so these stop only when they are ignored by name.
    silenced = {*settings.ignore, *ignore} - {catalogue.ALL}
    chosen |= catalogue.expand([catalogue.META]) - catalogue.expand(silenced)
    return [name for name in catalogue.rule_groups() if name in chosen]


def _choose(select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    """The more specific selector wins, and between equals `ignore` does."""
    chosen: set[str] = set()
    for level in ({catalogue.ALL}, {catalogue.BUGS}, set(catalogue.GROUPS), set(catalogue.rule_groups())):
        chosen |= catalogue.expand(level.intersection(select))
        chosen -= catalogue.expand(level.intersection(ignore))
    return chosen


def _parse(table: Mapping[str, Any], root: Path) -> Settings:
    values: dict[str, Any] = {}
    for key, value in table.items():
        where = f"`{key}` in [tool.agentme]"
        match key:
            case "select" | "ignore":
                value = _selectors(value, where)
            case "exclude":
                value = [_pattern(pattern) for pattern in _strings(value, where, '["examples/", "*_old.py"]')]
            case "per-file-ignores":
                _require(isinstance(value, dict), where, 'a table, such as { "tests/" = ["naming"] }')
                value = [
                    (_pattern(files), _selectors(rules, f"`{files}` of {where}")) for files, rules in value.items()
                ]
            case "state-style":
                _require(value in STATE_STYLES, where, '"snake" or "pascal"')
            case "baseline":
                _require(isinstance(value, str) and value != "", where, 'a path, such as "agentme-baseline.jsonl"')
                value = root / value
            case "strict":
                _require(isinstance(value, bool), where, "true or false, without quotes")
            case "standard":
                continue
            case _:
                hint = did_you_mean(key, KEYS) or f" The settings are {', '.join(KEYS)}."
                raise AgentmeError(f"{where} is no setting.{hint}")
        values[key.replace("-", "_")] = value
    return Settings(**values, standard=standard_of(root, table))


def _pattern(pattern: str) -> str:
    """People write `./x` for what `.gitignore` spells `/x`."""
    return pattern[1:] if pattern.startswith("./") else pattern


def _selectors(value: object, where: str) -> list[str]:
    words = _strings(value, where, '["bugs", "node-role"]')
    for word in words:
        if not catalogue.is_selector(word):
            raise AgentmeError(f"{where}: {catalogue.describe_unknown(word)}")
    return words


def _strings(value: Any, where: str, example: str) -> list[str]:
    is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    _require(is_list, where, f"a list of strings, such as {example}")
    return list(value)


def _require(holds: bool, where: str, expected: str) -> None:
    if not holds:
        raise AgentmeError(f"{where} must be {expected}.")
