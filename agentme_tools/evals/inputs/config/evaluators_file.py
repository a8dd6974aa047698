"""From `evaluators.yaml` to its models, or to all of its faults."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from agentme_tools.evals.inputs.config.messages import explain
from agentme_tools.evals.inputs.config.models import Evaluators
from agentme_tools.evals.inputs.config.yaml_file import YamlFile
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show


class Config(NamedTuple):
    file: YamlFile
    content: Evaluators


def load_config(path: Path) -> Config:
    """Raises `InvalidFilesError` with every fault that the file has in itself."""
    file = YamlFile(path)
    data = {} if file.data is None else file.data
    faults = list(file.faults)
    if isinstance(data, dict):
        # A list whose entries are all commented out reads as null.
        data = {key: [] if value is None and key in ("evaluators", "metrics") else value for key, value in data.items()}
        faults += _repeated_names(file, data)
    try:
        content = Evaluators.model_validate(data, context={"folder": path.parent})
    except ValidationError as error:
        faults += (file.fault(*explain(problem)) for problem in error.errors())
    if faults:
        raise InvalidFilesError(sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0))
    return Config(file, content)


def _repeated_names(file: YamlFile, data: dict[str, Any]) -> Iterator[Fault]:
    for key in ("evaluators", "metrics"):
        seen = set()
        for index, entry in enumerate(data[key] if isinstance(data.get(key), list) else ()):
            if isinstance(entry, dict) and isinstance(name := entry.get("name"), str):
                # Folded, because a metric's name becomes a folder's.
                if name.casefold() in seen:
                    yield file.fault((key, index, "name"), f"The name {show(name)} is taken. Give each its own.")
                seen.add(name.casefold())
