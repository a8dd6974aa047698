"""The settings of `custom-script`. Its source is parsed here, and never run."""

import ast
import warnings
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo, model_validator

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.config.base import KeyFaultError, ScorerConfig
from agentme_tools.evals.model.faults import describe_error, show

MAX_FILE_BYTES = 1_000_000

_PYTHON_FORM = "Write `function: |` and under it `def score(expected, actual): return float(expected == actual)`."
_TYPESCRIPT = f"A TypeScript `scoreScript` can't be run: scripts are Python here. {_PYTHON_FORM}"


class CustomScriptConfig(ScorerConfig):
    function: str | None = Field(
        default=None, max_length=10_000, description="Python source that defines `score(expected, actual) -> float`."
    )
    path: str | None = Field(default=None, description="In place of `function`: `file.py:name`, relative to this file.")
    timeout_ms: int = Field(default=5_000, gt=0, le=30_000, description="The script is killed after this long.")
    memory_limit_mb: int = Field(
        default=10, gt=0, le=50, description="The memory that it may take above its start-up use."
    )

    @property
    def file_and_name(self) -> tuple[str, str]:
        file, _, name = (self.path or "").rpartition(":")
        return file, name

    @model_validator(mode="before")
    @classmethod
    def _refuse_typescript(cls, data: Any) -> Any:
        if isinstance(data, dict) and "scoreScript" in data:
            raise KeyFaultError("scoreScript", message=_TYPESCRIPT)
        return data

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if (self.function is None) == (self.path is None):
            raise ValueError("A custom script needs either `function` or `path`, and not both.")
        problem = _function_problem(self.function) if self.function is not None else self._file_problem(info)
        if problem:
            raise KeyFaultError("function" if self.path is None else "path", message=problem)
        return self

    def _file_problem(self, info: ValidationInfo) -> str | None:
        file, name = self.file_and_name
        if not file.endswith(".py") or not name.isidentifier():
            return f"{show(self.path)} doesn't name a function. Write `file.py:name`."
        path = Path((info.context or {}).get("folder", ""), file)
        try:
            if not path.is_file():
                return f"There is no file {show(file)}. The path starts at the eval's folder."
            if path.stat().st_size > MAX_FILE_BYTES:
                return f"{show(file)} is over the limit of {MAX_FILE_BYTES:,} bytes."
            return _source_problem(path.read_bytes(), name, show(file))
        except OSError as error:
            return f"{show(file)} can't be read: {error.strerror}."


def _function_problem(source: str) -> str | None:
    problem = _source_problem(source, "score", "The script")
    return _TYPESCRIPT if problem and any(sign in source for sign in ("scoreScript", "function ", "=>")) else problem


def _source_problem(source: str | bytes, name: str, subject: str) -> str | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(source)
            compile(module, "script", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"{subject} isn't valid Python: {error.msg}, on its line {error.lineno}."
    except (ValueError, RecursionError, MemoryError) as error:
        return f"{subject} can't be parsed: {describe_error(error)}."
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    if name not in functions:
        if any(_may_bind(node, name) for node in ast.walk(module)):
            return None
        advice = did_you_mean(name, functions) or f" Write `def {name}(expected, actual):`."
        return f"{subject} defines no `{name}`.{advice}"
    arguments = functions[name].args
    count = len(arguments.posonlyargs) + len(arguments.args)
    takes_two = count - len(arguments.defaults) <= 2 and (count >= 2 or arguments.vararg)
    if functions[name].decorator_list or (takes_two and None not in arguments.kw_defaults):
        return None
    return f"`{name}` must take two arguments. Write `def {name}(expected, actual):`."


def _may_bind(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.alias):
        return (node.asname or node.name) in (name, "*")
    if isinstance(node, ast.Name):
        return node.id == name and isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.FunctionDef) and node.name == name
